#include "scene/scene.hpp"

#include <vtkActor.h>
#include <vtkCamera.h>
#include <vtkCellArray.h>
#include <vtkCellData.h>
#include <vtkCullerCollection.h>
#include <vtkLogger.h>
#include <vtkPoints.h>
#include <vtkPolyData.h>
#include <vtkPolyDataMapper.h>
#include <vtkProperty.h>
#include <vtkRenderWindow.h>
#include <vtkRenderer.h>
#include <vtkUnsignedCharArray.h>
#include <vtkVolumeProperty.h>

#include <chrono>
#include <deque>

#include "scene/legend.hpp"
#include "scene/sketch.hpp"
#include "scene/slice_prop.hpp"
#include "scene/volume_prop.hpp"

namespace idx::viewer {
namespace {

/// A draft gets coarser while it takes longer than the first, and finer while it is quicker than the second.
constexpr std::chrono::milliseconds slow_draft(120);
constexpr std::chrono::milliseconds quick_draft(20);
constexpr int coarsest_draft = 4;

void add_edges(vtkPolyData& lines, const Bounds& bounds, const Colour& colour, const Frame& frame) {
  const vtkIdType first = lines.GetNumberOfPoints();
  for (int corner = 0; corner < 8; ++corner) {
    lines.GetPoints()->InsertNextPoint(frame.point(bounds.corner(corner)).data());
    for (const int bit : {1, 2, 4}) {
      if ((corner & bit) != 0) continue;
      lines.GetLines()->InsertNextCell({first + corner, first + (corner | bit)});
      lines.GetCellData()->GetScalars()->InsertNextTuple3(colour[0], colour[1], colour[2]);
    }
  }
}

/// The dataset's outline, and in a volume those of its gaps. A slice has its gaps marked in its texels.
vtkSmartPointer<vtkPolyData> outlines_of(const Picture& picture, const Frame& frame) {
  auto lines = vtkSmartPointer<vtkPolyData>::New();
  const vtkNew<vtkUnsignedCharArray> colours;
  colours->SetNumberOfComponents(3);
  lines->SetPoints(vtkNew<vtkPoints>());
  lines->SetLines(vtkNew<vtkCellArray>());
  lines->GetCellData()->SetScalars(colours);
  Bounds whole = bounds_of(*picture.description);
  const std::optional<AxisSlice> slice = picture.request.layer.shown_slice();
  if (slice) whole.lo[slice->axis] = whole.hi[slice->axis] = picture.camera.focal_point[slice->axis];
  add_edges(*lines, whole, colours::outline, frame);
  if (slice) return lines;
  // Of lines in one place the last shows, and damage matters most.
  for (const BrickState state : {BrickState::never_written, BrickState::damaged}) {
    const Colour& colour = state == BrickState::damaged ? colours::damaged : colours::never_written;
    for (const Gap& gap : picture.gaps) {
      if (gap.state == state) add_edges(*lines, gap.bounds, colour, frame);
    }
  }
  return lines;
}

/// The layer's camera where it fits the picture, and otherwise the picture's own.
Camera camera_for(const Picture& picture, const Layer& layer, const Viewport& viewport) {
  Layer shown = picture.request.layer;
  if (layer.source == shown.source && layer.mode == shown.mode && layer.slice.axis == shown.slice.axis) {
    shown.camera = layer.camera;
  }
  return camera_of(*picture.description, shown, viewport);
}

void aim(vtkCamera& target, const Camera& camera, const Bounds& dataset, const Frame& frame) {
  const Vector3 forward = axes_of(camera).forward;
  const Vector3 focal_point = frame.point(camera.focal_point);
  // A parallel camera shows the same from any distance, so it stands clear of the whole dataset.
  const double distance = camera.parallel ? 4 : frame.length(length(camera.focal_point - camera.position));
  const Vector3 eye = focal_point - distance * forward;
  target.SetFocalPoint(focal_point.data());
  target.SetPosition(eye.data());
  target.SetViewUp(camera.up.data());
  target.SetParallelProjection(camera.parallel);
  target.SetParallelScale(frame.length(camera.parallel_scale));
  target.SetViewAngle(camera.view_angle);
  Range depths;
  for (int corner = 0; corner < 8; ++corner) {
    const double depth = dot(frame.point(dataset.corner(corner)) - eye, forward);
    depths.include({depth, depth});
  }
  target.SetClippingRange(std::max(0.9 * depths.min, 0.02 * distance), 1.1 * std::max(depths.max, distance));
}

}  // namespace

class Scene::Impl {
 public:
  explicit Impl(vtkRenderWindow& window)
      : window_(window),
        sketch_(*margins_),
        slice_overview_(*data_),
        slice_detail_(*data_),
        volume_overview_(*data_, *appearance_) {
    // The ray caster stops at the depth buffer, which it cannot read when that is multisampled.
    window.SetMultiSamples(0);
    for (vtkRenderer* renderer : {margins_.Get(), data_.Get()}) {
      renderer->SetBackground(to_unit(colours::background).data());
      window.AddRenderer(renderer);
    }
    // Props are drawn in the order in which they are added, and slabs depend on it.
    data_->GetCullers()->RemoveAllItems();
    outline_mapper_->SetInputData(vtkNew<vtkPolyData>());
    const vtkNew<vtkActor> outlines;
    outlines->SetMapper(outline_mapper_);
    outlines->GetProperty()->LightingOff();
    data_->AddActor(outlines);
  }

  void draw(const std::shared_ptr<const Picture>& picture, const Layer& layer, bool draft) {
    const Viewport size{std::max(1, window_.GetSize()[0]), std::max(1, window_.GetSize()[1])};
    const Viewport viewport = data_viewport(size);
    const Bounds dataset = bounds_of(*picture->description);
    const Frame frame(dataset);
    if (picture != picture_ || layer.colour_map != colour_map_) load(picture, layer.colour_map, frame);
    const Camera camera = camera_for(*picture, layer, viewport);
    aim(*data_->GetActiveCamera(), camera, dataset, frame);
    data_->SetViewport(0, 0, static_cast<double>(viewport.width) / size.width,
                       static_cast<double>(viewport.height) / size.height);
    choose_props(camera == picture->camera && viewport == picture->request.viewport, draft ? draft_coarseness_ : 1);
    window_.SetDPI(Sketch::dots_per_inch);
    sketch_.clear();
    draw_legend(sketch_, size, *picture, *colours_, camera);
    render(draft && picture->request.layer.mode == Mode::volume);
  }

 private:
  void load(const std::shared_ptr<const Picture>& picture, const std::string& colour_map, const Frame& frame) {
    colours_.emplace(colour_map, picture->values.scale);
    colour_map_ = colour_map;
    const bool same_textures = std::exchange(picture_, picture) == picture;
    outline_mapper_->SetInputData(outlines_of(*picture, frame));
    if (const std::optional<AxisSlice> slice = picture->request.layer.shown_slice()) {
      const Vector3 behind = 0.01 * axes_of(picture->camera).forward;
      if (picture->overview) slice_overview_.set(*picture->overview, slice->axis, *colours_, frame, 2 * behind);
      for (const Texture& detail : picture->details) slice_detail_.set(detail, slice->axis, *colours_, frame, behind);
      return;
    }
    set_appearance(*appearance_, *picture, *colours_, frame);
    if (same_textures) return;
    volume_overview_.set(picture->overview ? std::shared_ptr<const Texture>(picture, &*picture->overview) : nullptr,
                         frame);
    while (slabs_.size() < picture->details.size()) slabs_.emplace_back(*data_, *appearance_);
    for (std::size_t i = 0; i < slabs_.size(); ++i) {
      const bool used = i < picture->details.size();
      slabs_[i].set(used ? std::shared_ptr<const Texture>(picture, &picture->details[i]) : nullptr, frame);
    }
  }

  /// A slice's details lie on top of its overview. A volume's would be blended with it, so only one of them shows.
  void choose_props(bool own_camera, int coarseness) {
    const bool slice = picture_->request.layer.mode == Mode::slice;
    const bool overview = picture_->overview.has_value();
    slice_overview_.set_visible(slice && overview);
    slice_detail_.set_visible(slice && !picture_->details.empty());
    volume_overview_.show(!slice && overview && !own_camera, coarseness);
    for (VolumeProp& slab : slabs_) slab.show(!slice && (!overview || own_camera), coarseness);
  }

  void render(bool timed) {
    const auto start = std::chrono::steady_clock::now();
    window_.Render();
    if (!timed) return;
    window_.WaitForCompletion();
    const auto taken = std::chrono::steady_clock::now() - start;
    if (taken > slow_draft && draft_coarseness_ < coarsest_draft) ++draft_coarseness_;
    if (taken < quick_draft && draft_coarseness_ > 1) --draft_coarseness_;
  }

  vtkRenderWindow& window_;
  vtkNew<vtkRenderer> margins_;
  vtkNew<vtkRenderer> data_;
  vtkNew<vtkPolyDataMapper> outline_mapper_;
  vtkNew<vtkVolumeProperty> appearance_;
  Sketch sketch_;
  SliceProp slice_overview_;
  SliceProp slice_detail_;
  VolumeProp volume_overview_;
  std::deque<VolumeProp> slabs_;

  std::shared_ptr<const Picture> picture_;
  std::string colour_map_;
  std::optional<ColourMap> colours_;
  int draft_coarseness_ = 2;
};

Scene::Scene(vtkRenderWindow& window) : impl_(std::make_unique<Impl>(window)) {}

Scene::~Scene() = default;

void Scene::draw(const std::shared_ptr<const Picture>& picture, const Layer& layer, bool draft) {
  impl_->draw(picture, layer, draft);
}

void silence_vtk() {
  vtkObject::GlobalWarningDisplayOff();
  vtkLogger::SetStderrVerbosity(vtkLogger::VERBOSITY_OFF);
}

}  // namespace idx::viewer
