"""Where a name occurs twice, a kernel is made of what belongs to its own program."""

import pytest
from project_support import configure, iterations, write_commands

WORK = (
    "float x[1 << 16];\nvoid work(int n) { for (int i = 0; i < n; i++) x[i] = x[i] * 0.5f + 1; }\n"
)
MAIN = "int size(void); void work(int);\nint main(void) { work(size()); }\n"
FUNCTION = ["--function", "work"]


@pytest.fixture
def cli(private_cli):
    private_cli.write("src/work.c", WORK)
    private_cli.write("src/main.c", MAIN)
    return private_cli


def write_size(cli, name, count):
    cli.write(name, f"int size(void) {{ return {count}; }}\n")


@pytest.mark.parametrize("own", ["src/size.c", "far/size.c"])
def test_a_symbol_comes_from_the_programs_own_target(cli, own):
    write_size(cli, own, 60000)
    write_size(cli, "fake/size.c", 8)
    configure(
        cli, f"add_library(fakes fake/size.c)\nadd_executable(app src/main.c src/work.c {own})"
    )
    assert iterations(cli, "src/work.c", *FUNCTION, "-p", "build") == [60000]


def test_a_source_that_only_runs_at_the_start_belongs_to_its_program(cli):
    cli.write("src/size.c", "int count = 8; int size(void) { return count; }")
    cli.write(
        "src/more.c", "extern int count; __attribute__((constructor)) void f() { count = 500; }"
    )
    configure(cli, "add_executable(app src/main.c src/work.c src/size.c src/more.c)")
    assert iterations(cli, "src/work.c", *FUNCTION, "-p", "build") == [500]


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
@pytest.mark.parametrize("kind", ["STATIC", "SHARED"])
def test_a_symbol_comes_from_the_library_that_is_linked(cli, generator, kind):
    write_size(cli, "lib/size.c", 60000)
    write_size(cli, "src/stub.c", 8)
    lines = f"add_library(stub src/stub.c)\nadd_library(real {kind} lib/size.c)\n"
    lines += "add_executable(app src/main.c src/work.c)\ntarget_link_libraries(app real)"
    configure(cli, lines, generator=generator)
    assert iterations(cli, "src/work.c", *FUNCTION, "-p", "build") == [60000]


def test_a_weak_default_gives_way_or_needs_a_choice(cli):
    cli.write("a.c", WORK + "__attribute__((weak)) int size(void) { return 8; }\n" + MAIN)
    write_size(cli, "board.c", 60000)
    words = ["a.c", *FUNCTION, "-p", "."]
    write_commands(cli, "cc -o a.o -c a.c", "cc -cc1 -o a.o a.c", "cc -o board.o -c board.c")
    assert iterations(cli, *words) == [60000]
    write_commands(cli, "cc -o a.o -c a.c", "cc -o lib/board.o -c board.c")
    assert "--object" in cli.refusal("loops", *words)
    assert [iterations(cli, *words, "--object", o) for o in ("/a.o", "board.o")] == [[8], [60000]]


@pytest.mark.parametrize("spelling", ["n.txt", "./n.txt", "--size={}/n.txt", "{}/link"])
def test_a_file_that_an_argument_names_is_an_input(cli, spelling):
    main = """\
        #include <stdio.h>
        #include <string.h>
        int main(int count, char** words) {
          int n = 8;
          char* equals = strchr(words[1], '=');
          FILE* file = fopen(equals ? equals + 1 : words[1], "r");
          if (file) fscanf(file, "%d", &n);
          work(n);
        }"""
    cli.write("a.c", WORK + main)
    cli.write("n.txt", "60000")
    (cli.folder / "link").symlink_to("n.txt")
    assert iterations(cli, "a.c", *FUNCTION, f"--arg={spelling.format(cli.folder)}") == [60000]


def test_two_libraries_with_one_symbol_need_a_choice(cli):
    write_size(cli, "one/size.c", 1000)
    write_size(cli, "two/size.c", 2000)
    configure(
        cli,
        "add_library(one one/size.c)\nadd_library(two two/size.c)\n"
        "add_executable(app src/main.c src/work.c)",
    )
    words = ["src/work.c", *FUNCTION, "-p", "build"]
    assert "--object" in cli.refusal("loops", *words)
    assert iterations(cli, *words, "--object", "two.dir") == [2000]
    assert iterations(cli, *words, "--", "one/size.c") == [1000]


def test_each_program_gets_its_own_command_for_a_shared_source(cli):
    cli.write("src/work.c", WORK.replace("i < n", "i < n * FACTOR"))
    lines = ""
    for name, factor in [("small", 1), ("large", 100)]:
        cli.write(f"{name}.c", MAIN.replace("size()", "9"))
        lines += f"add_executable({name} {name}.c src/work.c)\n"
        lines += f"target_compile_definitions({name} PRIVATE FACTOR={factor})\n"
    configure(cli, lines)
    words = ["src/work.c", *FUNCTION, "-p", "build", "--"]
    assert [iterations(cli, *words, main) for main in ("small.c", "large.c")] == [[9], [900]]


def test_two_configurations_need_a_choice(cli):
    cli.write("a.c", WORK + "int main(void) { work(N); }")
    write_commands(cli, "cc -O2 -DN=50 -o fast/a.o -c a.c", "cc -O2 -DN=70 -o safe/a.o -c a.c")
    words = ["a.c", *FUNCTION, "-p", "."]
    assert "--object" in cli.refusal("loops", *words)
    assert iterations(cli, *words, "--object", "safe/") == [70]


def test_namesakes_in_a_folder_stay_with_their_own_programs(cli):
    for name, count in [("one", 1000), ("two", 2000)]:
        cli.write(f"all/{name}/work.c", WORK)
        cli.write(f"all/{name}/main.c", MAIN)
        write_size(cli, f"all/{name}/size.c", count)
    names = [kernel["name"] for kernel in cli.json("kernels", "all")["kernels"]]
    assert [iterations(cli, "all", "--name", name) for name in names] == [[1000], [2000]]


def test_a_main_whose_signature_is_a_macro_is_found(cli):
    signature = "#define P2(names, a, b) (a, b)\n"
    cli.write(
        "src/main.c",
        signature + "void work(int);\nint main P2((c, v), int c, char** v) { work(20 * c); }",
    )
    configure(cli, "add_executable(a src/work.c src/main.c)")
    assert iterations(cli, "src/work.c", *FUNCTION, "-p", "build", "--arg", 7) == [40]


@pytest.mark.parametrize("given", [["--arg", "7"], ["--input", "src/main.c"]])
def test_no_input_is_made_up_in_place_of_the_users(cli, given):
    assert "none of the sources defines main" in cli.refusal(
        "loops", "src/work.c", *FUNCTION, *given
    )
