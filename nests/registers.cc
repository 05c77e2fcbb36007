#include "nests/registers.h"

#include <algorithm>

namespace simdgym::nests {
namespace {

// The accesses whose subscripts are the same polynomials.
struct Group {
  const Access* first;
  // Absent if they depend on data, or if a macro holds the access.
  std::optional<std::vector<Polynomial>> subscripts;
  // From the new counters. Absent if the nest only reads the array.
  std::optional<isl::map> elements;
  Register as_register = {};
  bool is_touched = false;
  bool is_written = false;
  bool is_hoisted = false;
};

std::optional<std::vector<Polynomial>> SubscriptsOf(const Access& access, const Copy& copy) {
  if (!access.spelling) return std::nullopt;
  std::vector<Polynomial> subscripts;
  for (const Subscript& subscript : access.subscripts) {
    if (!subscript.value) return std::nullopt;
    subscripts.push_back(subscript.value->With([&](const std::string& name) {
      // The mark keeps a parameter apart from a variable of the user's that is called p0.
      return IsCounter(name) ? copy.counters[std::stoul(name.substr(1))]
                             : Polynomial::Of("#" + name);
    }));
  }
  return subscripts;
}

bool IsInvariant(const Access& access, const Statement& statement, const Copy& copy) {
  return access.spelling &&
         std::ranges::none_of(statement.PiecesOf(access), [&](const Piece& piece) {
           return piece.kind == Piece::kCounter && copy.varies[piece.index];
         });
}

std::vector<Group> GroupsOf(const std::vector<Copy>& copies, const Analysis& analysis) {
  std::vector<Group> groups;
  const std::vector<Reference>& references = analysis.memory().references;
  for (size_t i = 0; i < copies.size(); ++i) {
    const Statement& statement = analysis.nest().statements[copies[i].statement];
    for (size_t j = 0; j < statement.accesses.size(); ++j) {
      const Access& access = statement.accesses[j];
      const auto subscripts = SubscriptsOf(access, copies[i]);
      const auto reference = std::ranges::find(references, &access, &Reference::access);
      auto group = std::ranges::find_if(groups, [&](const Group& other) {
        return subscripts && other.first->array == access.array && other.subscripts == subscripts &&
               // One scalar may be several temporaries.
               (!other.elements || other.elements->range_tuple_id().name() ==
                                       reference->elements.range_tuple_id().name());
      });
      const bool is_certain = access.is_certain && !copies[i].is_conditional;
      if (group == groups.end())
        group = groups.insert(
            group,
            {&access,
             subscripts,
             {},
             {{}, IsInvariant(access, statement, copies[i]), !(access.writes && is_certain)}});
      group->as_register.accesses.emplace_back(i, j);
      group->as_register.is_stored |= access.writes && is_certain;
      group->is_touched |= is_certain;
      group->is_written |= access.writes;
      if (reference == references.end()) continue;
      const isl::map elements = copies[i]
                                    .instances.apply_range(reference->elements)
                                    .intersect_params(analysis.memory().assumed);
      group->elements = group->elements ? group->elements->unite(elements).coalesce() : elements;
    }
  }
  return groups;
}

bool MayMeet(const Group& a, const Group& b) {
  return a.elements && b.elements && (a.is_written || b.is_written) &&
         a.elements->range_tuple_id().name() == b.elements->range_tuple_id().name();
}

int InnermostOf(const isl::map& elements) {
  return static_cast<int>(elements.domain_tuple_dim()) - 1;
}

isl::map InWholeLoop(const isl::map& elements) {
  return isl::manage(isl_map_project_out(elements.copy(), isl_dim_in, InnermostOf(elements), 1));
}

// Whether two iterations of one run of the loop touch the same element.
bool IsCarried(const isl::map& a, const isl::map& b) {
  isl::map pairs = a.apply_range(b.reverse());
  const auto equal_in = [&](int loop) {
    return isl::manage(isl_map_equate(pairs.copy(), isl_dim_in, loop, isl_dim_out, loop));
  };
  for (int loop = 0; loop < InnermostOf(a); ++loop) pairs = equal_in(loop);
  return !pairs.is_subset(equal_in(InnermostOf(a)));
}

bool IsAlone(const Group& group, const std::vector<Group>& groups, bool in_whole_loop) {
  return std::ranges::none_of(groups, [&](const Group& other) {
    if (&other == &group || !MayMeet(group, other)) return false;
    return in_whole_loop ? !InWholeLoop(*group.elements).is_disjoint(InWholeLoop(*other.elements))
                         : !group.elements->is_disjoint(*other.elements);
  });
}

// A temporary with several places lies in memory too, and other iterations use them again.
std::optional<isl::map> InMemory(const Group& group, const Analysis& analysis,
                                 const std::vector<Temporary>& temporaries) {
  if (analysis.nest().arrays[group.first->array].kind != Array::kLocal)
    return group.is_hoisted ? std::nullopt : group.elements;
  const auto temporary =
      std::ranges::find(temporaries, group.elements->range_tuple_id().name(), &Temporary::Name);
  if (temporary == temporaries.end() || std::ranges::max(temporary->sizes) == 1)
    return std::nullopt;
  return group.elements->apply_range(temporary->Places(analysis.polyhedra()));
}

void FindCarried(const std::vector<Group>& groups, const Analysis& analysis,
                 const std::vector<Temporary>& temporaries, LoopBody& body) {
  body.is_independent = true;
  for (size_t i = 0; i < groups.size(); ++i) {
    for (size_t j = 0; j <= i; ++j) {
      if (!MayMeet(groups[i], groups[j])) continue;
      const auto first = InMemory(groups[i], analysis, temporaries);
      const auto second = InMemory(groups[j], analysis, temporaries);
      // GCC takes `ivdep` to mean that two subscripts never meet within one iteration either.
      if (first && second &&
          (IsCarried(*first, *second) || (i != j && !first->is_disjoint(*second))))
        body.is_independent = false;
      if (analysis.nest().arrays[groups[i].first->array].has_floats &&
          IsCarried(*groups[i].elements, *groups[j].elements))
        body.carried_float = groups[i].first;
    }
  }
}

}  // namespace

LoopBody AnalyzeBody(const std::vector<Copy>& copies, const Analysis& analysis,
                     const std::vector<Temporary>& temporaries) {
  std::vector<Group> groups = GroupsOf(copies, analysis);
  const auto array_of = [&](const Group& group) -> const Array& {
    return analysis.nest().arrays[group.first->array];
  };
  // The loop must not touch an element, or write one, that the original might leave alone.
  const auto may_be_held = [&](const Group& group) {
    return array_of(group).kind != Array::kLocal && group.subscripts && group.is_touched &&
           group.is_written == group.as_register.is_stored;
  };
  for (Group& group : groups)
    group.is_hoisted = may_be_held(group) && group.as_register.is_invariant &&
                       IsAlone(group, groups, /*in_whole_loop=*/true);
  const bool stores = std::ranges::any_of(groups, [&](const Group& group) {
    return group.is_written && !group.is_hoisted && array_of(group).kind != Array::kLocal;
  });

  LoopBody body;
  for (Group& group : groups) {
    Register& held = group.as_register;
    const bool is_shared = held.accesses.front().first != held.accesses.back().first;
    held.is_invariant = group.is_hoisted;
    held.is_loaded |= group.is_hoisted;
    // With no store in the way, the compiler needs no help with what is only read.
    const bool gains = group.is_hoisted ? stores || group.is_written
                                        : stores && is_shared && may_be_held(group) &&
                                              IsAlone(group, groups, /*in_whole_loop=*/false);
    if (gains) body.registers.push_back(held);
  }

  FindCarried(groups, analysis, temporaries, body);
  const auto is_pointed_to = [&](const Group& group) {
    return !group.is_hoisted && array_of(group).kind != Array::kLocal;
  };
  body.is_independent &= stores && std::ranges::count_if(groups, is_pointed_to) > 1;
  return body;
}

}  // namespace simdgym::nests
