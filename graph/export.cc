#include "graph/export.h"

#include <absl/strings/str_replace.h>
#include <fmt/core.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <algorithm>
#include <array>

#include "simdgym/internal/exports.pb.h"
#include "support/json.h"

namespace simdgym {
namespace {

using v1::Graph;

const std::string& TextOf(const Graph& graph, int node) {
  return graph.texts(graph.node_text(node));
}

bool IsMarked(const Graph& graph, int node) {
  return std::ranges::count(graph.marked_loops(), graph.node_loop(node)) > 0;
}

uint32_t TripCountAt(const Graph& graph, int node) {
  return graph.node_loop(node) < 0 ? 0 : graph.trip_counts(graph.node_loop(node));
}

template <typename Node>
void CopyNode(const Graph& graph, int index, Node& node) {
  node.set_type(graph.node_type(index));
  node.set_text(TextOf(graph, index));
  node.set_function(graph.node_function(index));
  node.set_block(graph.node_block(index));
}

template <typename Edge>
void CopyEdges(const Graph& graph, google::protobuf::RepeatedPtrField<Edge>& edges) {
  for (int i = 0; i < graph.edge_flow_size(); ++i) {
    Edge& edge = *edges.Add();
    edge.set_flow(graph.edge_flow(i));
    edge.set_position(graph.edge_position(i));
    edge.set_source(graph.edge_source(i));
    edge.set_target(graph.edge_target(i));
  }
}

std::string ToPrograml(const Graph& graph) {
  internal::ProgramGraph result;
  result.add_module()->set_name(graph.module());
  for (const std::string& name : graph.functions()) result.add_function()->set_name(name);
  for (int i = 0; i < graph.node_type_size(); ++i) {
    internal::ProgramGraph::Node& node = *result.add_node();
    CopyNode(graph, i, node);
    auto& features = *node.mutable_features()->mutable_feature();
    features["full_text"].mutable_bytes_list()->add_value(graph.node_full_text(i));
    if (graph.node_loop(i) < 0) continue;
    features["loop"].mutable_int64_list()->add_value(graph.node_loop(i));
    features["marked"].mutable_int64_list()->add_value(IsMarked(graph, i) ? 1 : 0);
    features["trip_count"].mutable_int64_list()->add_value(TripCountAt(graph, i));
  }
  CopyEdges(graph, *result.mutable_edge());

  std::string bytes;
  {
    google::protobuf::io::StringOutputStream stream(&bytes);
    google::protobuf::io::CodedOutputStream coded(&stream);
    coded.SetSerializationDeterministic(true);  // Features are a map.
    result.SerializeToCodedStream(&coded);
  }
  return bytes;
}

std::string ToNodeLink(const Graph& graph) {
  internal::NodeLinkGraph result;
  result.set_directed(true);
  result.set_multigraph(true);
  result.mutable_graph()->set_module(graph.module());
  *result.mutable_graph()->mutable_functions() = graph.functions();
  for (int i = 0; i < graph.node_type_size(); ++i) {
    internal::NodeLinkGraph::Node& node = *result.add_nodes();
    CopyNode(graph, i, node);
    node.set_id(i);
    node.set_full_text(graph.node_full_text(i));
    node.set_loop(graph.node_loop(i));
    node.set_marked(IsMarked(graph, i));
    node.set_trip_count(TripCountAt(graph, i));
  }
  CopyEdges(graph, *result.mutable_links());
  return ToJson(result);
}

// Graphviz also reads HTML entities in a plain string.
std::string DotString(const std::string& text) {
  return '"' +
         absl::StrReplaceAll(text,
                             {{"\\", "\\\\"}, {"\"", "\\\""}, {"\n", "\\n"}, {"&", "&amp;"}}) +
         '"';
}

std::string ToDot(const Graph& graph) {
  constexpr std::array kShapes = {"box", "ellipse", "diamond", "octagon"};  // By NodeType.
  constexpr std::array kColors = {"blue", "red", "darkgreen", "gray"};      // By Flow.
  std::string dot = fmt::format("digraph {} {{\n", DotString(graph.module()));
  for (int i = 0; i < graph.node_type_size(); ++i) {
    dot += fmt::format("  {} [label={}, tooltip={}, shape={}{}];\n", i, DotString(TextOf(graph, i)),
                       DotString(graph.node_full_text(i)), kShapes[graph.node_type(i)],
                       IsMarked(graph, i) ? ", style=filled, fillcolor=gold" : "");
  }
  for (int i = 0; i < graph.edge_flow_size(); ++i) {
    const int position = graph.edge_position(i);
    dot += fmt::format("  {} -> {} [color={}{}];\n", graph.edge_source(i), graph.edge_target(i),
                       kColors[graph.edge_flow(i)],
                       position == 0 ? "" : fmt::format(", label={}", position));
  }
  return dot + "}\n";
}

}  // namespace

std::string ExportGraph(const Graph& graph, v1::ObservationRequest::Format format) {
  if (format == v1::ObservationRequest::PROGRAML) return ToPrograml(graph);
  if (format == v1::ObservationRequest::DOT) return ToDot(graph);
  return ToNodeLink(graph);
}

}  // namespace simdgym
