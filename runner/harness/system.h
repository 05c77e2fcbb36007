// The harness's dealings with the operating system: its own memory, its channel, and the limits
// that it puts on the program.
//
// This library's operator new takes memory from here, never from the program's heap, which is
// part of the kernel's input and is rolled back between calls.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "runner/harness/protocol.h"

namespace simdgym::harness {

/// Zeroed pages that no snapshot covers. Running out is reported to the server and is fatal.
/// Unless `at_once`, a page gets its memory when it is first used.
std::byte* MapPages(size_t bytes, bool at_once = false);
void UnmapPages(std::byte* pages, size_t bytes);
/// Frees the pages at `destination`, and puts these in their place.
void MovePages(std::byte* pages, size_t bytes, std::byte* destination);
void Protect(std::byte* pages, size_t bytes, int protection);

/// Fills `buffer` with the next message, which must be of exactly that size.
void ReceiveInto(void* buffer, size_t size);
/// Ends the process if the server is gone.
std::string Receive();
void Send(const Reply& reply, std::string_view rest = {});
[[noreturn]] void SendAndExit(const Reply& reply);

/// From the start: bounds the program's memory, and ends it if it tries to start a process, so that
/// the reason shows. simdgym-confine has set the rules that a program cannot evade.
void LimitProgram(uint64_t memory_limit_bytes);

/// From the capture on: every system call that a replay could not undo raises SIGSYS.
void ForbidSystemCalls();

bool HasOtherThreads();

/// Raises SIGALRM after this long; 0 cancels.
void SetAlarm(double seconds);

}  // namespace simdgym::harness
