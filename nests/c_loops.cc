#include "nests/c_loops.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>

#include "api/hints.h"
#include "nests/c_statements.h"
#include "nests/last_values.h"

namespace simdgym::nests {
namespace {

// Of a name such as "c2" or "m7".
size_t NumberOf(const isl::id& id) { return std::stoul(id.name().substr(1)); }

isl::ast_expr_op CallOf(const isl::ast_node& node) {
  return node.as<isl::ast_node_user>().expr().as<isl::ast_expr_op>();
}

size_t StatementOf(const isl::ast_node& node) {
  return StatementNamed(CallOf(node).arg(0).as<isl::ast_expr_id>().id());
}

bool Mentions(const isl::ast_expr& expression, const std::string& iterator) {
  if (!expression.isa<isl::ast_expr_op>())
    return expression.isa<isl::ast_expr_id>() &&
           expression.as<isl::ast_expr_id>().id().name() == iterator;
  const auto operation = expression.as<isl::ast_expr_op>();
  for (int i = 0; i < static_cast<int>(operation.n_arg()); ++i) {
    if (Mentions(operation.arg(i), iterator)) return true;
  }
  return false;
}

// Lists the statements in a loop's body, each with whether an `if` lies around it. Returns false if
// the body holds a loop.
bool ListStatements(const isl::ast_node& node, bool is_conditional,
                    std::vector<std::pair<isl::ast_node, bool>>& statements) {
  if (node.isa<isl::ast_node_mark>())
    return ListStatements(node.as<isl::ast_node_mark>().node(), is_conditional, statements);
  if (node.isa<isl::ast_node_if>()) {
    const auto choice = node.as<isl::ast_node_if>();
    return ListStatements(choice.then_node(), true, statements) &&
           (!choice.has_else_node() || ListStatements(choice.else_node(), true, statements));
  }
  bool is_flat = !node.isa<isl::ast_node_for>();
  if (node.isa<isl::ast_node_user>()) statements.emplace_back(node, is_conditional);
  if (node.isa<isl::ast_node_block>()) {
    node.as<isl::ast_node_block>().children().foreach ([&](const isl::ast_node& child) {
      is_flat = is_flat && ListStatements(child, is_conditional, statements);
    });
  }
  return is_flat;
}

std::vector<std::string> PragmasFor(const std::optional<v1::Factors>& hints, bool is_independent) {
  std::string options;
  for (const Hint& hint : Hints()) {
    if (hints && hint.ValueIn(*hints) != 0)
      options += fmt::format(" {}({})", hint.option, hint.ValueIn(*hints));
  }
  // Clang cannot be told that a loop is safe without being made to vectorize it.
  if (hints && hints->width() != 1)
    options.insert(0, is_independent ? " vectorize(assume_safety)" : " vectorize(enable)");
  if (!hints && !is_independent) return {};
  if (!hints)
    return {"#if defined(__GNUC__) && !defined(__clang__)", "#pragma GCC ivdep", "#endif"};
  if (!is_independent) return {"#ifdef __clang__", "#pragma clang loop" + options, "#endif"};
  return {"#if defined(__clang__)", "#pragma clang loop" + options, "#elif defined(__GNUC__)",
          "#pragma GCC ivdep", "#endif"};
}

// "x" for `s->x`, and "value" for `(p + 1)`.
std::string StemOf(const std::string& array) {
  const auto is_in_word = [](unsigned char c) { return absl::ascii_isalnum(c) || c == '_'; };
  const std::string word(std::find_if_not(array.rbegin(), array.rend(), is_in_word).base(),
                         array.end());
  return word.empty() || !absl::ascii_isalpha(word[0])
             ? "value"
             : word.substr(0, word.find_last_not_of('_') + 1);
}

class Writer {
 public:
  Writer(const Analysis& analysis, const LegalOrder& legal,
         const std::set<std::string>& identifiers, CExpressions& expressions)
      : analysis_(analysis),
        polyhedra_(analysis.polyhedra()),
        nest_(analysis.nest()),
        legal_(legal),
        expressions_(expressions),
        names_(nest_, identifiers) {}

  absl::StatusOr<std::vector<Line>> Write() {
    for (const Temporary& temporary : legal_.temporaries) lines_.push_back({0, Declare(temporary)});
    const isl::ast_build build =
        isl::ast_build::from_context(polyhedra_.context())
            .set_at_each_domain([&](const isl::ast_node& node, const isl::ast_build& inner) {
              return Annotated(node, inner);
            });
    WriteNode(build.node_from(legal_.order.schedule), 0);
    Add(0, SetLastValues(polyhedra_, expressions_));
    if (!undeclared_.empty())
      lines_.insert(lines_.begin(), {0, fmt::format("{} {};", expressions_.index_type(),
                                                    fmt::join(undeclared_, ", "))});
    RETURN_IF_ERROR(refusal_);
    return std::move(lines_);
  }

 private:
  // What an innermost loop adds around its statements.
  struct Surroundings {
    std::vector<std::string> before_loop;
    std::vector<std::string> pragmas;
    std::vector<std::string> before_body;
    std::vector<std::string> after_body;
    std::vector<std::string> after_loop;
    std::vector<std::string> names;
  };

  std::string Declare(const Temporary& temporary) {
    const Array& array = nest_.arrays[temporary.array];
    std::string dimensions;
    std::string zero = "0";
    for (const int64_t size : temporary.sizes) {
      if (size == 1) continue;
      dimensions += fmt::format("[{}]", size);
      zero = fmt::format("{{{}}}", zero);
    }
    temporary_names_.push_back(names_.Take(array.text, array.declared_depth.has_value()));
    // Compilers cannot tell that each element is set before it is read.
    return fmt::format("{} {}{} = {};", array.temporary_type, temporary_names_.back(), dimensions,
                       zero);
  }

  // After a statement's counters come the subscripts of its temporaries. Its annotation is a
  // position in `instances_`.
  isl::ast_node Annotated(isl::ast_node node, const isl::ast_build& build) {
    const size_t statement = StatementOf(node);
    // isl leaves out the loops in which this statement has one iteration.
    const isl::space known = isl::manage(isl_ast_build_get_schedule_space(build.get()));
    std::vector<std::string> iterators(isl_space_dim(known.get(), isl_dim_set));
    for (size_t i = 0; i < iterators.size(); ++i)
      iterators[i] = isl_space_get_dim_name(known.get(), isl_dim_set, i);
    instances_.emplace_back(iterators, build.schedule().as_map().reverse().flatten_domain());
    std::string subscripts;
    for (const Temporary& temporary : legal_.temporaries) {
      for (size_t i = 0; temporary.statements.contains(statement) && i < temporary.depth; ++i) {
        if (temporary.sizes[i] > 1) subscripts += ", " + temporary.Subscript(i);
      }
    }
    if (!subscripts.empty()) {
      const std::string longer =
          fmt::format("{{ {} -> S{}[{}{}] }}", polyhedra_.Instance(statement), statement,
                      Counters(nest_.statements[statement].domain.depth), subscripts);
      const isl::pw_multi_aff arguments(polyhedra_.ctx(), polyhedra_.WithParameters(longer));
      node = isl::manage(isl_ast_node_alloc_user(
          build.call_from(arguments.pullback(build.schedule().as_map().reverse().as_pw_multi_aff()))
              .release()));
    }
    return isl::manage(isl_ast_node_set_annotation(
        node.release(),
        isl::id(polyhedra_.ctx(), fmt::format("s{}", instances_.size() - 1)).release()));
  }

  static size_t AnnotationOf(const isl::ast_node& node) {
    return NumberOf(isl::manage(isl_ast_node_get_annotation(node.get())));
  }

  void Add(int depth, const std::vector<std::string>& texts) {
    for (const std::string& text : texts) {
      for (const absl::string_view line : absl::StrSplit(text, '\n'))
        lines_.push_back({depth, std::string(line)});
    }
  }

  // `is_alone` says that it has a pair of braces to itself.
  void WriteNode(const isl::ast_node& node, int depth, bool is_alone = false) {
    if (node.isa<isl::ast_node_block>()) {
      node.as<isl::ast_node_block>().children().foreach (
          [&](const isl::ast_node& child) { WriteNode(child, depth); });
    } else if (node.isa<isl::ast_node_mark>()) {
      const auto mark = node.as<isl::ast_node_mark>();
      marks_.push_back(legal_.order.marks[NumberOf(mark.id())]);
      WriteNode(mark.node(), depth, is_alone);
      marks_.pop_back();
    } else if (node.isa<isl::ast_node_for>()) {
      WriteLoop(node.as<isl::ast_node_for>(), depth, is_alone);
    } else if (node.isa<isl::ast_node_if>()) {
      const auto choice = node.as<isl::ast_node_if>();
      lines_.push_back({depth, fmt::format("if ({}) {{", expressions_.Condition(choice.cond()))});
      WriteNode(choice.then_node(), depth + 1, true);
      if (choice.has_else_node()) {
        lines_.push_back({depth, "} else {"});
        WriteNode(choice.else_node(), depth + 1, true);
      }
      lines_.push_back({depth, "}"});
    } else {
      Add(depth, {WriterFor(node, CopyOf(node)).Text(registers_[AnnotationOf(node)])});
    }
  }

  // "int " if the loop has to declare its counter.
  std::string DeclarationOf(const std::string& name) {
    const auto is_usable = [&](const Loop& loop) {
      return loop.counter == name && loop.is_declared_outside &&
             loop.type == expressions_.index_type();
    };
    if (std::ranges::any_of(nest_.loops, is_usable)) return "";
    if (!nest_.placement.declares_first) return expressions_.index_type() + " ";
    undeclared_.insert(name);
    return "";
  }

  void WriteLoop(const isl::ast_node_for& node, int depth, bool is_alone) {
    const isl::id iterator = node.iterator().as<isl::ast_expr_id>().id();
    const Mark mark = marks_.at(NumberOf(iterator));
    const Node& loop = *mark.loop;
    const std::string name =
        names_.Take(loop.name, std::ranges::count(nest_.loops, loop.name, &Loop::counter) > 0);
    const int sign = loop.counts_down ? -1 : 1;
    const int64_t step = node.inc().as<isl::ast_expr_int>().val().num_si();
    const auto condition = node.cond().as<isl::ast_expr_op>();
    const int64_t beyond = condition.isa<isl::ast_expr_op_le>() ? 0 : 1;
    const Polynomial start = expressions_.Value(node.init(), sign);
    const Polynomial last = expressions_.Value(condition.arg(1), sign, -sign * beyond);
    const Polynomial end = expressions_.Value(condition.arg(1), sign, sign * (1 - beyond));
    iterators_.push_back(iterator.name());
    expressions_.Bind(iterator.name(), name, sign, {start, last + step, last - step});
    // Whichever is shorter of `i < n` and `i <= n - 1`.
    const bool is_inclusive = expressions_.Text(last).size() < expressions_.Text(end).size() ||
                              (loop.counts_down && last.Degree() == 0);
    const Polynomial& bound = is_inclusive ? last : end;
    const std::string relation =
        fmt::format("{}{}", loop.counts_down ? '>' : '<', is_inclusive ? "=" : "");
    std::string test = relation + " " + expressions_.Text(bound);
    const char direction = loop.counts_down ? '-' : '+';
    const std::string move =
        step == 1 ? std::string(2, direction) : fmt::format(" {}= {}", direction, step);

    Surroundings around =
        mark.is_rest || node.is_degenerate() ? Surroundings() : Surround(node.body(), loop);
    const bool needs_test = !around.before_loop.empty() && !AlwaysHolds((last - start) * sign);
    const std::string opening =
        needs_test ? fmt::format("if ({} {}) {{", expressions_.Text(start), test) : "{";
    // GCC drops a loop's pragma if its condition branches.
    if (!around.pragmas.empty() && test.find('?') != std::string::npos) {
      const std::string& variable = around.names.emplace_back(names_.Take(name + "_end"));
      around.before_loop.push_back(fmt::format("const {} {} = {};", expressions_.index_type(),
                                               variable, expressions_.BareText(bound)));
      test = relation + " " + variable;
    }
    const int inside = around.before_loop.empty() || (!needs_test && is_alone) ? depth : depth + 1;
    if (inside > depth) lines_.push_back({depth, opening});
    Add(inside, around.before_loop);
    Add(inside, around.pragmas);
    lines_.push_back({inside,
                      fmt::format("for ({0}{1} = {2}; {1} {3}; {1}{4}) {{", DeclarationOf(name),
                                  name, expressions_.BareText(start), test, move),
                      StatementsOf(node.body(), mark)});
    Add(inside + 1, around.before_body);
    WriteNode(node.body(), inside + 1, true);
    Add(inside + 1, around.after_body);
    lines_.push_back({inside, "}"});
    Add(inside, around.after_loop);
    if (inside > depth) lines_.push_back({depth, "}"});
    for (const std::string& variable : around.names) names_.Release(variable);
    names_.Release(name);
    iterators_.pop_back();
  }

  static std::optional<std::set<size_t>> StatementsOf(const isl::ast_node& body, Mark mark) {
    std::vector<std::pair<isl::ast_node, bool>> nodes;
    if (!ListStatements(body, false, nodes)) return std::nullopt;
    std::set<size_t> statements;
    for (const auto& [node, is_conditional] : nodes) {
      if (!mark.is_rest) statements.insert(StatementOf(node));
    }
    return statements;
  }

  // Whether the test before the nest makes it at least 0.
  bool AlwaysHolds(const Polynomial& value) const {
    const std::optional<std::string> text = expressions_.InModel(value);
    return text && polyhedra_.context().is_subset(polyhedra_.Parameters(*text + " >= 0"));
  }

  Surroundings Surround(const isl::ast_node& body, const Node& loop) {
    std::vector<std::pair<isl::ast_node, bool>> statements;
    if (!ListStatements(body, false, statements)) return {};
    std::vector<Copy> copies;
    for (const auto& [node, is_conditional] : statements) {
      copies.push_back(CopyOf(node));
      copies.back().is_conditional = is_conditional;
    }
    const LoopBody analyzed = AnalyzeBody(copies, analysis_, legal_.temporaries);
    if (loop.hints && analyzed.carried_float != nullptr && AllowsReordering(*loop.hints)) {
      refusal_.Update(
          BadInput("vectorizing {} could reorder floats, since its iterations depend on each other "
                   "through {} at line {}",
                   loop.name, analyzed.carried_float->text, analyzed.carried_float->line));
    }
    Surroundings around;
    around.pragmas = PragmasFor(loop.hints, analyzed.is_independent);
    for (const Register& held : analyzed.registers) {
      const auto [copy, position] = held.accesses.front();
      const Statement& statement = nest_.statements[copies[copy].statement];
      const Access& access = statement.accesses[position];
      const std::string element =
          WriterFor(statements[copy].first, copies[copy]).Text(statement.PiecesOf(access));
      const std::string name =
          around.names.emplace_back(names_.TakeNumbered(StemOf(nest_.arrays[access.array].text)));
      const bool is_loaded = held.is_loaded || access.type == "auto";
      (held.is_invariant ? around.before_loop : around.before_body)
          .push_back(fmt::format("{} {}{};", access.type, name, is_loaded ? " = " + element : ""));
      if (held.is_stored)
        (held.is_invariant ? around.after_loop : around.after_body)
            .push_back(fmt::format("{} = {};", element, name));
      for (const auto& [user, its_position] : held.accesses)
        registers_[AnnotationOf(statements[user].first)][its_position] = name;
    }
    return around;
  }

  Copy CopyOf(const isl::ast_node& node) {
    const isl::ast_expr_op call = CallOf(node);
    const auto& [known, instances] = instances_[AnnotationOf(node)];
    const isl::map to_known(
        polyhedra_.ctx(),
        fmt::format("{{ [{}] -> [{}] }}", fmt::join(iterators_, ", "), fmt::join(known, ", ")));
    Copy copy{StatementOf(node), to_known.apply_range(instances)};
    for (int i = 1; i <= static_cast<int>(nest_.statements[copy.statement].domain.depth); ++i) {
      copy.counters.push_back(expressions_.Value(call.arg(i)));
      copy.varies.push_back(!iterators_.empty() && Mentions(call.arg(i), iterators_.back()));
    }
    return copy;
  }

  StatementWriter WriterFor(const isl::ast_node& node, const Copy& copy) {
    StatementWriter writer{nest_, expressions_, copy};
    int argument = 1 + static_cast<int>(copy.counters.size());
    for (size_t i = 0; const Temporary& temporary : legal_.temporaries) {
      const std::string& name = temporary_names_[i++];
      if (!temporary.statements.contains(copy.statement)) continue;
      std::string& text = writer.temporaries[temporary.array] = name;
      for (const int64_t size : temporary.sizes)
        text += size > 1
                    ? "[" +
                          expressions_.BareText(expressions_.Value(CallOf(node).arg(argument++))) +
                          "]"
                    : "";
    }
    return writer;
  }

  const Analysis& analysis_;
  const Polyhedra& polyhedra_;
  const Nest& nest_;
  const LegalOrder& legal_;
  CExpressions& expressions_;

  Names names_;
  std::vector<std::string> temporary_names_;
  std::set<std::string> undeclared_;
  // By depth in the schedule.
  std::vector<Mark> marks_;
  // Of the loops around what is being written.
  std::vector<std::string> iterators_;
  // Both by a statement's annotation. The first maps some iterators to its instance.
  std::vector<std::pair<std::vector<std::string>, isl::map>> instances_;
  std::map<size_t, std::map<size_t, std::string>> registers_;
  std::vector<Line> lines_;
  absl::Status refusal_;
};

}  // namespace

absl::StatusOr<std::vector<Line>> WriteLoops(const Analysis& analysis, const LegalOrder& legal,
                                             const std::set<std::string>& identifiers,
                                             CExpressions& expressions) {
  return Writer(analysis, legal, identifiers, expressions).Write();
}

}  // namespace simdgym::nests
