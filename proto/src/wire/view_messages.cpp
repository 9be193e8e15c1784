#include <algorithm>

#include "wire/messages.hpp"
#include "wire/samples.hpp"
#include "wire/text.hpp"
#include "wire/zfp_samples.hpp"
#include "wire/zstd_frames.hpp"

namespace idx::wire {
namespace {

constexpr std::size_t most_brick_bytes = std::size_t{1} << 30;
constexpr std::size_t most_plan_bytes = std::size_t{64} << 20;

v1::Camera camera_to_wire(const Camera& camera) {
  v1::Camera message;
  *message.mutable_position() = to_wire(camera.position);
  *message.mutable_focal_point() = to_wire(camera.focal_point);
  *message.mutable_up() = to_wire(camera.up);
  if (camera.parallel) {
    message.set_parallel_scale(camera.parallel_scale);
  } else {
    message.set_view_angle(camera.view_angle);
  }
  return message;
}

Camera camera_from_wire(const v1::Camera& message) {
  Camera camera{from_wire(message.position()), from_wire(message.focal_point()), from_wire(message.up())};
  switch (message.projection_case()) {
    case v1::Camera::kViewAngle: camera.view_angle = message.view_angle(); break;
    case v1::Camera::kParallelScale:
      camera.parallel = true;
      camera.parallel_scale = message.parallel_scale();
      break;
    case v1::Camera::PROJECTION_NOT_SET: refuse("the camera needs a view angle or a parallel scale");
  }
  return camera;
}

void set(v1::Index3& message, const Index3& index) {
  message.set_x(index[0]);
  message.set_y(index[1]);
  message.set_z(index[2]);
}

/// In place, since a plan has thousands, and the first picture waits for it.
void set(v1::PlannedBrick& message, const PlannedBrick& brick) {
  set(*message.mutable_samples()->mutable_first(), brick.samples.first);
  set(*message.mutable_samples()->mutable_stride(), brick.samples.stride);
  set(*message.mutable_samples()->mutable_count(), brick.samples.count);
  set(*message.mutable_region()->mutable_lo(), brick.region.lo);
  set(*message.mutable_region()->mutable_hi(), brick.region.hi);
  message.set_level(brick.level);
  message.clear_parent();
  if (brick.parent >= 0) message.set_parent(brick.parent);
  message.set_leaf(brick.leaf);
}

/// A serialized plan with just these bricks. Plans of one brick each, one after another, are the same.
std::string serialized(const std::vector<PlannedBrick>& bricks) {
  v1::ViewPlan plan_of_one;
  v1::PlannedBrick& entry = *plan_of_one.add_bricks();
  std::string bytes;
  for (const PlannedBrick& brick : bricks) {
    set(entry, brick);
    if (!plan_of_one.AppendToString(&bytes)) throw Error(ErrorCode::internal, "a plan cannot be written");
  }
  return bytes;
}

PlannedBrick planned_from_wire(const v1::PlannedBrick& message, int index) {
  const PlannedBrick brick{.samples = from_wire(message.samples()),
                           .region = from_wire(message.region()),
                           .level = message.level(),
                           .parent = message.has_parent() ? message.parent() : -1,
                           .leaf = message.leaf()};
  if (brick.samples.empty() || std::ranges::min(brick.samples.stride) < 1 || brick.region.empty()) {
    refuse("a planned brick has no samples");
  }
  if (brick.parent < -1 || brick.parent >= index) refuse("a planned brick does not follow its parent");
  return brick;
}

}  // namespace

v1::View to_wire(const View& view) {
  v1::View message;
  message.set_field(as_utf8(view.field));
  message.set_step(view.step);
  *message.mutable_camera() = camera_to_wire(view.camera);
  message.set_width(view.width);
  message.set_height(view.height);
  if (view.slice && view.plane) refuse("the view has both an axis slice and a plane; give one");
  if (view.plane) {
    *message.mutable_plane()->mutable_point() = to_wire(view.plane->point);
    *message.mutable_plane()->mutable_normal() = to_wire(view.plane->normal);
  } else if (view.slice) {
    message.mutable_axis_slice()->set_axis(view.slice->axis);
    message.mutable_axis_slice()->set_index(view.slice->index);
  } else {
    message.mutable_volume();
  }
  message.set_pixel_error(view.pixel_error);
  message.set_byte_budget(view.byte_budget);
  if (view.visible_values) *message.mutable_visible_values() = to_wire(*view.visible_values);
  if (view.component != value_or_magnitude) message.set_component(view.component);
  if (view.crop) *message.mutable_crop() = to_wire(*view.crop);
  message.set_tolerance(view.tolerance);
  if (view.exaggeration != Vector3{1, 1, 1}) *message.mutable_exaggeration() = to_wire(view.exaggeration);
  return message;
}

View from_wire(const v1::View& message) {
  View view{.field = message.field(),
            .step = message.step(),
            .camera = camera_from_wire(message.camera()),
            .width = message.width(),
            .height = message.height(),
            .tolerance = message.tolerance()};
  // A shape from a later release looks like none, and must not be answered with a volume.
  if (message.shape_case() == v1::View::SHAPE_NOT_SET)
    refuse("the view needs a shape: a volume, an axis slice or a plane");
  if (message.has_plane()) view.plane = Plane{from_wire(message.plane().point()), from_wire(message.plane().normal())};
  if (message.has_crop()) view.crop = from_wire(message.crop());
  if (message.has_axis_slice()) view.slice = AxisSlice{message.axis_slice().axis(), message.axis_slice().index()};
  if (message.has_pixel_error()) view.pixel_error = message.pixel_error();
  if (message.has_byte_budget()) view.byte_budget = message.byte_budget();
  if (message.has_visible_values()) view.visible_values = from_wire(message.visible_values());
  if (message.has_component()) view.component = message.component();
  if (message.has_exaggeration()) view.exaggeration = from_wire(message.exaggeration());
  return view;
}

v1::HeldBricks to_wire(const HeldBricks& held) {
  v1::HeldBricks message;
  message.set_generation(held.generation);
  for (const Lattice& brick : held.bricks) *message.add_bricks() = to_wire(brick);
  return message;
}

HeldBricks from_wire(const v1::HeldBricks& message) {
  HeldBricks held{.generation = message.generation()};
  for (const v1::Lattice& brick : message.bricks()) held.bricks.push_back(from_wire(brick));
  return held;
}

v1::ViewPlan to_wire(const ViewPlan& plan, const Field& field, const v1::Encoding& encoding) {
  v1::ViewPlan message;
  if (encoding.has_shuffled_zstd()) {
    const std::string bricks = serialized(plan.bricks);
    message.set_zstd_bricks(pack(std::as_bytes(std::span(bricks))));
  } else {
    for (const PlannedBrick& brick : plan.bricks) set(*message.add_bricks(), brick);
  }
  message.set_generation(plan.generation);
  *message.mutable_field() = to_wire(field);
  message.set_held_by_budget(plan.held_by_budget);
  return message;
}

ViewPlan from_wire(const v1::ViewPlan& message) {
  ViewPlan plan{.generation = message.generation(), .held_by_budget = message.held_by_budget()};
  v1::ViewPlan unpacked;
  const bool is_packed = !message.zstd_bricks().empty();
  if (is_packed && !unpacked.ParseFromString(unpack_at_most(message.zstd_bricks(), most_plan_bytes))) {
    refuse("a plan's bricks cannot be read");
  }
  const auto& bricks = (is_packed ? unpacked : message).bricks();
  for (int i = 0; i < bricks.size(); ++i) plan.bricks.push_back(planned_from_wire(bricks[i], i));
  return plan;
}

v1::Brick to_wire(const Brick& brick, const Field& field, const v1::Encoding& encoding, double tolerance) {
  v1::Brick message;
  *message.mutable_samples() = to_wire(brick.samples);
  message.set_generation(brick.generation);
  message.set_state(enum_to_wire<v1::SampleState>(brick.state));
  message.set_problem(as_utf8(brick.problem));
  *message.mutable_data() = encode(brick.data, field.type, encoding);
  message.set_error(brick.error);
  if (!brick.sample_states.empty()) *message.mutable_sample_states() = encode_states(brick.sample_states, encoding);
  auto display = approximate(brick.data, brick.samples.count, field, tolerance - brick.error);
  if (display && display->samples.ByteSizeLong() < message.data().ByteSizeLong()) {
    *message.mutable_data()->mutable_zfp() = std::move(display->samples);
    message.set_error(brick.error + display->error);
  }
  return message;
}

Brick from_wire(const v1::Brick& message, const Field& field) {
  Brick brick{.samples = from_wire(message.samples()),
              .generation = message.generation(),
              .state = enum_from_wire(message.state(), BrickState::damaged, "state of a brick"),
              .problem = message.problem(),
              .error = message.error()};
  const auto count = static_cast<std::size_t>(brick.samples.volume());
  if (count > most_brick_bytes / field.sample_bytes()) refuse("a brick is larger than 1 GiB");
  brick.data.resize(count * field.sample_bytes());
  if (message.data().has_zfp()) {
    decode(message.data().zfp(), brick.samples.count, field, brick.data);
  } else {
    decode(message.data(), field.type, brick.data);
  }
  if (message.has_sample_states()) brick.sample_states = decode_states(message.sample_states(), count);
  return brick;
}

}  // namespace idx::wire
