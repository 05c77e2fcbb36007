#include "nests/c_loops.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>

namespace simdgym::nests {
namespace {

class Writer {
 public:
  Writer(const Polyhedra& polyhedra, const Order& order, const std::vector<Temporary>& temporaries, const std::set<std::string>& identifiers, CExpressions& expressions)
      : polyhedra_(polyhedra), nest_(polyhedra.nest()), order_(order), temporaries_(temporaries), identifiers_(identifiers), expressions_(expressions), taken_(nest_.kept_names) {}

  std::vector<Line> Write() {
    std::vector<Line> declarations;
    declarations.reserve(temporaries_.size());
    for (const Temporary& temporary : temporaries_) declarations.push_back({0, Declare(temporary)});
    const isl::ast_build build = isl::ast_build::from_context(polyhedra_.context()).set_at_each_domain([&](const isl::ast_node& node, const isl::ast_build& inner) { return WithSubscripts(node, inner); });
    WriteNode(build.node_from(order_.schedule), 0);
    if (!undeclared_.empty()) declarations.push_back({0, fmt::format("{} {};", expressions_.index_type(), fmt::join(undeclared_, ", "))});
    lines_.insert(lines_.begin(), declarations.begin(), declarations.end());
    return std::move(lines_);
  }

 private:
  // The user's own name serves, unless it is in use.
  std::string FreeName(const std::string& wanted, bool is_users) const {
    std::string name = wanted;
    for (int number = 2; taken_.contains(name) || (identifiers_.contains(name) && !(is_users && name == wanted)); ++number) name = fmt::format("{}_{}", wanted, number);
    return name;
  }

  std::string Declare(const Temporary& temporary) {
    const Array& array = nest_.arrays[temporary.array];
    std::string dimensions;
    std::string zero = "0";
    for (const int64_t size : temporary.sizes) {
      if (size == 1) continue;
      dimensions += fmt::format("[{}]", size);
      zero = fmt::format("{{{}}}", zero);
    }
    names_.push_back(FreeName(array.text, array.declared_depth.has_value()));
    taken_.insert(names_.back());
    // Compilers cannot tell that each element is set before it is read.
    return fmt::format("{} {}{} = {};", array.temporary_type, names_.back(), dimensions, zero);
  }

  // After a statement's counters come the subscripts of its temporaries.
  isl::ast_node WithSubscripts(const isl::ast_node& node, const isl::ast_build& build) const {
    const auto call = node.as<isl::ast_node_user>().expr().as<isl::ast_expr_op>();
    const size_t statement = StatementNamed(call.arg(0).as<isl::ast_expr_id>().id());
    std::string subscripts;
    for (const Temporary& temporary : temporaries_) {
      for (size_t i = 0; temporary.statements.contains(statement) && i < temporary.depth; ++i) {
        if (temporary.sizes[i] > 1) subscripts += fmt::format(", ({}) mod {}", CounterName(i), temporary.sizes[i]);
      }
    }
    if (subscripts.empty()) return node;
    const std::string longer = fmt::format("{{ {} -> S{}[{}{}] }}", polyhedra_.Instance(statement), statement, Counters(nest_.statements[statement].domain.depth), subscripts);
    const isl::pw_multi_aff arguments(polyhedra_.ctx(), polyhedra_.WithParameters(longer));
    return isl::manage(isl_ast_node_alloc_user(build.call_from(arguments.pullback(build.schedule().as_map().reverse().as_pw_multi_aff())).release()));
  }

  void WriteNode(const isl::ast_node& node, int depth) {
    if (node.isa<isl::ast_node_block>()) {
      node.as<isl::ast_node_block>().children().foreach([&](const isl::ast_node& child) { WriteNode(child, depth); });
    } else if (node.isa<isl::ast_node_mark>()) {
      const auto mark = node.as<isl::ast_node_mark>();
      marks_.push_back(order_.marked[std::stoul(mark.id().name().substr(1))]);
      WriteNode(mark.node(), depth);
      marks_.pop_back();
    } else if (node.isa<isl::ast_node_for>()) {
      WriteLoop(node.as<isl::ast_node_for>(), depth);
    } else if (node.isa<isl::ast_node_if>()) {
      const auto choice = node.as<isl::ast_node_if>();
      lines_.push_back({depth, fmt::format("if ({}) {{", expressions_.Condition(choice.cond()))});
      WriteNode(choice.then_node(), depth + 1);
      if (choice.has_else_node()) {
        lines_.push_back({depth, "} else {"});
        WriteNode(choice.else_node(), depth + 1);
      }
      lines_.push_back({depth, "}"});
    } else {
      WriteStatement(node.as<isl::ast_node_user>().expr().as<isl::ast_expr_op>(), depth);
    }
  }

  // "int " if the loop has to declare its counter.
  std::string DeclarationOf(const std::string& name) {
    const auto is_usable = [&](const Loop& loop) { return loop.counter == name && loop.is_declared_outside && loop.type == expressions_.index_type(); };
    if (std::ranges::any_of(nest_.loops, is_usable)) return "";
    if (!nest_.placement.declares_first) return expressions_.index_type() + " ";
    undeclared_.insert(name);
    return "";
  }

  void WriteLoop(const isl::ast_node_for& node, int depth) {
    const std::string iterator = node.iterator().as<isl::ast_expr_id>().id().name();
    const Node& loop = *marks_.at(std::stoul(iterator.substr(1)));
    const std::string name = FreeName(loop.name, std::ranges::count(nest_.loops, loop.name, &Loop::counter) > 0);
    const int sign = loop.counts_down ? -1 : 1;
    const int64_t step = node.inc().as<isl::ast_expr_int>().val().num_si();
    const auto condition = node.cond().as<isl::ast_expr_op>();
    const int64_t beyond = condition.isa<isl::ast_expr_op_le>() ? 0 : 1;
    const Polynomial start = expressions_.Value(node.init(), sign);
    const Polynomial last = expressions_.Value(condition.arg(1), sign, -sign * beyond);
    const Polynomial end = expressions_.Value(condition.arg(1), sign, sign * (1 - beyond));
    expressions_.Bind(iterator, name, sign, {start, last + step, last - step});
    // Whichever is shorter of `i < n` and `i <= n - 1`.
    const bool is_inclusive = expressions_.Text(last).size() < expressions_.Text(end).size() || (loop.counts_down && last.Degree() == 0);
    const char direction = loop.counts_down ? '-' : '+';
    const bool holds_loops = std::ranges::any_of(loop.children, &Node::is_loop);
    if (!loop.hints.empty() && !holds_loops) {
      lines_.insert(lines_.end(), {{depth, "#ifdef __clang__"}, {depth, "#pragma clang loop" + loop.hints}, {depth, "#endif"}});
    }
    lines_.push_back({depth, fmt::format("for ({}{} = {}; {} {}{} {}; {}{}{}) {{", DeclarationOf(name), name, Unwrapped(start), name, loop.counts_down ? '>' : '<', is_inclusive ? "=" : "",
                                         expressions_.Text(is_inclusive ? last : end), name, step == 1 ? std::string(2, direction) : fmt::format(" {}= ", direction), step == 1 ? "" : std::to_string(step))});
    taken_.insert(name);
    WriteNode(node.body(), depth + 1);
    taken_.erase(name);
    lines_.push_back({depth, "}"});
  }

  // Without the parentheses around a lone minimum or quotient.
  std::string Unwrapped(const Polynomial& value) {
    const std::string text = expressions_.Text(value);
    const bool is_one_name = value.terms().size() == 1 && value.terms().begin()->second == 1;
    const bool is_cast = text.starts_with("(int)") || text.starts_with("(long)");
    return is_one_name && text.starts_with('(') && !is_cast ? text.substr(1, text.size() - 2) : text;
  }

  std::string CounterText(const Polynomial& value, const Loop& loop, bool is_subscript) {
    const std::string text = expressions_.Text(value);
    const bool is_word = std::ranges::all_of(text, [](unsigned char c) { return absl::ascii_isalnum(c) || c == '_'; });
    const bool has_own_type = expressions_.index_type() == "int" || (loop.type == "long" && taken_.contains(text) && !nest_.kept_names.contains(text));
    if (is_subscript) return Unwrapped(value);
    return (has_own_type ? "" : "(" + loop.type + ")") + (is_word ? text : "(" + text + ")");
  }

  void WriteStatement(const isl::ast_expr_op& call, int depth) {
    const size_t index = StatementNamed(call.arg(0).as<isl::ast_expr_id>().id());
    const Statement& statement = nest_.statements[index];
    std::map<size_t, std::string> locals;
    int argument = 1 + static_cast<int>(statement.domain.depth);
    for (size_t i = 0; i < temporaries_.size(); ++i) {
      if (!temporaries_[i].statements.contains(index)) continue;
      std::string& text = locals[temporaries_[i].array] = names_[i];
      for (const int64_t size : temporaries_[i].sizes) text += size > 1 ? "[" + Unwrapped(expressions_.Value(call.arg(argument++))) + "]" : "";
    }
    std::string text;
    for (auto piece = statement.pieces.begin(); piece != statement.pieces.end(); ++piece) {
      if (piece->kind == Piece::kCounter) {
        const bool is_subscript = text.ends_with('[') && std::next(piece)->text.starts_with(']');
        text += CounterText(expressions_.Value(call.arg(1 + static_cast<int>(piece->index))), nest_.loops[statement.loops[piece->index]], is_subscript);
      } else if (piece->kind == Piece::kLocal) {
        text += locals.contains(piece->index) ? locals.at(piece->index) : nest_.arrays[piece->index].text;
      } else {
        text += piece->text;
      }
    }
    for (const absl::string_view line : absl::StrSplit(text, '\n')) lines_.push_back({depth, std::string(line)});
  }

  const Polyhedra& polyhedra_;
  const Nest& nest_;
  const Order& order_;
  const std::vector<Temporary>& temporaries_;
  const std::set<std::string>& identifiers_;
  CExpressions& expressions_;

  // By temporary.
  std::vector<std::string> names_;
  // The names that a new variable must not hide here.
  std::set<std::string> taken_;
  std::set<std::string> undeclared_;
  // By depth in the schedule.
  std::vector<const Node*> marks_;
  std::vector<Line> lines_;
};

}  // namespace

std::vector<Line> WriteLoops(const Polyhedra& polyhedra, const Order& order, const std::vector<Temporary>& temporaries, const std::set<std::string>& identifiers, CExpressions& expressions) {
  return Writer(polyhedra, order, temporaries, identifiers, expressions).Write();
}

}  // namespace simdgym::nests
