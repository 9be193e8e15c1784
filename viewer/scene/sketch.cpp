#include "scene/sketch.hpp"

#include <vtkActor2D.h>
#include <vtkCellArray.h>
#include <vtkCellData.h>
#include <vtkPoints.h>
#include <vtkPolyData.h>
#include <vtkPolyDataMapper2D.h>
#include <vtkRenderer.h>
#include <vtkTextActor.h>
#include <vtkTextProperty.h>
#include <vtkTextRenderer.h>
#include <vtkUnsignedCharArray.h>

#include <algorithm>
#include <cmath>

#include "scene/fonts.hpp"

namespace idx::viewer {
namespace {

constexpr int smallest_font = 6;

/// VTK's own font has little beyond Latin letters and leaves the rest out, so names such as ω get a system font.
void set_font(vtkTextProperty& property, const std::string& text, int size, bool bold) {
  const std::string file = font_file_for(text, bold);
  property.SetFontFamily(file.empty() ? VTK_ARIAL : VTK_FONT_FILE);
  property.SetFontFile(file.empty() ? nullptr : file.c_str());
  property.SetFontSize(size);
  property.SetBold(bold);
}

double width_of(const std::string& text, int size, bool bold) {
  const vtkNew<vtkTextProperty> property;
  set_font(*property, text, size, bold);
  std::array<int, 4> box{};
  vtkTextRenderer::GetInstance()->GetBoundingBox(property, text, box.data(), Sketch::dots_per_inch);
  return box[1] - box[0] + 1;
}

}  // namespace

Sketch::Sketch(vtkRenderer& renderer) : renderer_(renderer) {
  const vtkNew<vtkPolyDataMapper2D> mapper;
  mapper->SetInputData(shapes_);
  mapper->SetScalarModeToUseCellData();
  const vtkNew<vtkActor2D> actor;
  actor->SetMapper(mapper);
  renderer.AddViewProp(actor);
  clear();
}

Sketch::~Sketch() = default;

void Sketch::clear() {
  const vtkNew<vtkUnsignedCharArray> colours;
  colours->SetNumberOfComponents(3);
  shapes_->Initialize();
  shapes_->SetPoints(vtkNew<vtkPoints>());
  shapes_->SetPolys(vtkNew<vtkCellArray>());
  shapes_->GetCellData()->SetScalars(colours);
  for (const auto& text : texts_) text->VisibilityOff();
  used_texts_ = 0;
}

void Sketch::quad(const std::array<Point, 4>& corners, const Colour& colour) {
  shapes_->GetPolys()->InsertNextCell(4);
  for (const auto& [x, y] : corners)
    shapes_->GetPolys()->InsertCellPoint(shapes_->GetPoints()->InsertNextPoint(x, y, 0));
  shapes_->GetCellData()->GetScalars()->InsertNextTuple3(colour[0], colour[1], colour[2]);
}

void Sketch::rectangle(const Point& lower_left, const Point& upper_right, const Colour& colour) {
  quad({lower_left, Point{upper_right[0], lower_left[1]}, upper_right, Point{lower_left[0], upper_right[1]}}, colour);
}

void Sketch::line(const Point& from, const Point& to, double width, const Colour& colour) {
  const double angle = std::atan2(to[1] - from[1], to[0] - from[0]);
  const auto beside = [&](const Point& point, double side) {
    return Point{point[0] - side * width / 2 * std::sin(angle), point[1] + side * width / 2 * std::cos(angle)};
  };
  quad({beside(from, -1), beside(to, -1), beside(to, 1), beside(from, 1)}, colour);
}

double Sketch::text(const std::string& text, const Point& at, const TextStyle& style, double room) {
  if (used_texts_ == texts_.size()) {
    texts_.push_back(vtkSmartPointer<vtkTextActor>::New());
    renderer_.AddViewProp(texts_.back());
  }
  int size = static_cast<int>(std::lround(style.size));
  while (size > smallest_font && width_of(text, size, style.bold) > room) --size;
  vtkTextActor& actor = *texts_[used_texts_++];
  actor.SetInput(text.c_str());
  actor.SetPosition(std::round(at[0]), std::round(at[1]));
  actor.VisibilityOn();
  vtkTextProperty& property = *actor.GetTextProperty();
  set_font(property, text, size, style.bold);
  property.SetColor(to_unit(style.colour).data());
  property.SetJustification(
      std::array{VTK_TEXT_LEFT, VTK_TEXT_CENTERED, VTK_TEXT_RIGHT}[static_cast<int>(style.align)]);
  property.SetVerticalJustificationToCentered();
  return width_of(text, size, style.bold);
}

}  // namespace idx::viewer
