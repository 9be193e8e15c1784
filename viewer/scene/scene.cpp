#include "scene/scene.hpp"

#include <algorithm>
#include <cmath>

#include "model/wording.hpp"
#include "scene/axes.hpp"
#include "scene/legend.hpp"
#include "scene/look.hpp"
#include "scene/markers.hpp"
#include "scene/volume_view.hpp"

namespace idx::viewer {
namespace {

/// A slice's sheets in colour, and what they were made from.
struct SliceImages {
  std::shared_ptr<const Picture> picture;
  Colouring colouring;
  Theme theme{};
  QImage sheet;
  QImage whole;
};

Appearance appearance_of(const Picture& picture, const Showing& showing) {
  Appearance appearance{.dark_background = showing.theme == dark_theme};
  if (const Input* input = picture.input(Role::colours)) {
    const Layer& layer = layer_for(picture, showing.state, LayerKind::colours);
    appearance.volume_colours = colour_map_for(picture, showing.state, Role::colours);
    appearance.opacity = opacity_for(layer, input->scale, input->values);
    appearance.lighting = layer.lighting;
  }
  if (picture.input(Role::surface_colours) != nullptr) {
    appearance.surface_colours = colour_map_for(picture, showing.state, Role::surface_colours);
  }
  return appearance;
}

bool same_data(const Picture& a, const Picture& b) {
  const Input* first = a.input(Role::colours);
  const Input* second = b.input(Role::colours);
  if (a.request.state.step != b.request.state.step) return false;
  if (first == nullptr || second == nullptr) return true;
  // Beside RGB slices, a volume has a scale of its own.
  return first->quantity == second->quantity && first->values.generation == second->values.generation &&
         (first->rgb != second->rgb || first->scale == second->scale);
}

/// Makes the painter turn images over, which are made as the camera sees them. Gives the view that they then have.
Projection behind_mirror(QPainter& painter, const Projection& view) {
  const QPointF centre = rect_of(view.area()).center();
  painter.translate(centre);
  painter.scale(view.mirror().across, view.mirror().upward);
  painter.translate(-centre);
  return {view.camera(), view.area(), {}};
}

void draw_sheet(QPainter& painter, const Projection& view, const Grid& grid, const QImage& image) {
  const auto corner = [&](double i, double j) {
    const Pixel pixel = view.pixel_of(grid.position(i - 0.5, j - 0.5)).value_or(Pixel{});
    return QPointF(std::round(pixel.x), std::round(pixel.y));
  };
  const QRectF target(corner(0, image.height()), corner(image.width(), 0));
  // Far into an old picture, the whole of it would reach past what a painter can address.
  const QRectF seen = target & rect_of(view.area());
  if (seen.isEmpty()) return;
  const QTransform to_image = QTransform::fromScale(image.width() / target.width(), image.height() / target.height());
  painter.drawImage(seen, image, to_image.mapRect(seen.translated(-target.topLeft())));
}

}  // namespace

class Scene::Impl {
 public:
  void show(Showing showing) {
    std::erase_if(showing.pictures,
                  [&](const auto& entry) { return !entry.second || !showing.page.panes.contains(entry.first); });
    showing_ = std::move(showing);
    std::erase_if(slices_, [&](const auto& entry) { return !showing_.pictures.contains(entry.first); });
    for (const auto& [pane, picture] : showing_.pictures) {
      if (pane != Pane::volume) colour_slice(picture, slices_[pane]);
    }
    const auto volume = showing_.pictures.find(Pane::volume);
    if (volume == showing_.pictures.end()) return volume_.clear();
    const Picture& picture = *volume->second;
    volume_.show({.picture = volume->second,
                  .appearance = appearance_of(picture, showing_),
                  .cards = cards_in(picture),
                  .camera = view_of(picture).camera(),
                  .viewport = showing_.page.panes.at(Pane::volume).size(),
                  .moving = showing_.moving,
                  .repeatable = showing_.repeatable});
  }

  VolumeView& volume() { return volume_; }

  void paint(QPainter& painter) const {
    const Page& page = showing_.page;
    painter.save();
    painter.fillRect(QRect(0, 0, page.size.width, page.size.height), colour_of(showing_.theme.background));
    painter.setRenderHints(QPainter::Antialiasing | QPainter::TextAntialiasing | QPainter::LosslessImageRendering);
    Pen pen(painter, showing_.theme, page.unit);
    for (const auto& [pane, picture] : showing_.pictures) {
      if (pane == Pane::volume) {
        paint_volume(pen, *picture);
      } else {
        paint_slice(pen, *picture, slices_.at(pane));
      }
      // Panes get their pictures one by one, and one that the legend does not speak of must not pass for it.
      if (!same_data(*picture, *showing_.pictures.begin()->second)) {
        painter.fillRect(rect_of(page.panes.at(pane)), colour_of(showing_.theme.background, 170));
      }
    }
    if (!showing_.pictures.empty()) draw_legend(pen, showing_);
    painter.restore();
  }

 private:
  void colour_slice(const std::shared_ptr<const Picture>& picture, SliceImages& images) const {
    const Colouring& colouring = layer_for(*picture, showing_.state, LayerKind::colours).colouring;
    if (images.picture == picture && images.colouring == colouring && images.theme == showing_.theme) return;
    const ColourMap colours = colour_map_for(*picture, showing_.state, Role::colours);
    const auto image = [&](const std::optional<Sheet>& sheet) {
      return sheet ? image_of(*picture, *sheet, colours, showing_.theme, showing_.page.unit) : QImage();
    };
    images = {picture, colouring, showing_.theme, image(picture->sheet), image(picture->whole_sheet)};
  }

  std::vector<Card> cards_in(const Picture& volume) const {
    std::vector<Card> cards;
    if (!showing_.state.slices_in_volume) return cards;
    for (const auto& [pane, images] : slices_) {
      if (images.picture->request.state.exaggeration != volume.request.state.exaggeration) continue;
      if (images.picture->whole_sheet) {
        cards.push_back({images.picture->whole_sheet->grid, images.whole});
      } else if (images.picture->sheet) {
        cards.push_back({images.picture->sheet->grid, images.sheet});
      }
    }
    return cards;
  }

  /// An oblique slice cannot follow a plane that has turned, nor any picture another dataset or shape.
  const State& state_for(const Picture& picture) const {
    const State& own = picture.request.state;
    const bool turned = picture.request.pane == Pane::oblique && own.oblique.normal != showing_.state.oblique.normal;
    return turned || !shares_frame(picture) ? own : showing_.state;
  }

  bool shares_frame(const Picture& picture) const {
    return picture.description->box.contains(showing_.state.slices) &&
           picture.request.state.exaggeration == showing_.state.exaggeration;
  }

  Projection view_of(const Picture& picture) const {
    return {*picture.description, state_for(picture), showing_.page, picture.request.pane};
  }

  void paint_slice(Pen& pen, const Picture& picture, const SliceImages& images) const {
    const Projection view = view_of(picture);
    const Bounds dataset = bounds_of(*picture.description);
    QPainter& painter = pen.painter();
    painter.save();
    painter.setClipRect(rect_of(view.area()));
    const Projection plain = behind_mirror(painter, view);
    const bool as_made = view.camera() == picture.camera && view.area().size() == picture.request.viewport;
    if (picture.whole_sheet && !as_made) draw_sheet(painter, plain, picture.whole_sheet->grid, images.whole);
    if (picture.sheet) draw_sheet(painter, plain, picture.sheet->grid, images.sheet);
    painter.restore();
    if (showing_.state.show_axes) {
      draw_slice_axes(pen, view, *picture.description, state_for(picture), picture.request.pane);
    }
    if (showing_.page.panes.size() > 1) {
      const QRectF rect = plane_rect(view, dataset);
      const QPointF corner = rect.isNull() ? rect_of(view.area()).topLeft() : rect.topLeft();
      pen.text(plane_text(picture), corner - QPointF(0, 6 * pen.unit()),
               {.colour = colours::axes.at(static_cast<std::size_t>(picture.request.pane)),
                .anchor = {0, 1},
                .room = rect_of(view.area()).right() - corner.x()});
    }
    paint_markers(pen, picture, view);
  }

  void paint_volume(Pen& pen, const Picture& picture) const {
    const Area& area = showing_.page.panes.at(Pane::volume);
    if (!volume_.problem().empty()) {
      const double inset = area.width / 8.0;
      pen.paragraph("The volume cannot be drawn: " + volume_.problem() + ".",
                    rect_of(area).adjusted(inset, 0, -inset, 0), {.size = 14}, Qt::AlignCenter);
      return;
    }
    // The lines go with the image, even where that lags behind the camera.
    const QImage& image = volume_.image();
    const Projection view =
        image.isNull() ? view_of(picture)
                       : Projection(volume_.exposure().camera, area, mirror_of(*picture.description, Pane::volume));
    const Bounds dataset = bounds_of(*picture.description);
    const bool axes = showing_.state.show_axes;
    QPainter& painter = pen.painter();
    if (axes) draw_edges(pen, view, dataset, Edges::behind, colour_of(showing_.theme.lines, 150));
    if (!image.isNull()) {
      const double width = area.height * volume_.exposure().viewport.aspect();
      painter.save();
      painter.setClipRect(rect_of(area));
      behind_mirror(painter, view);
      painter.setRenderHint(QPainter::SmoothPixmapTransform, image.height() != area.height);
      painter.drawImage(QRectF(std::round(area.x + (area.width - width) / 2), area.y, std::round(width), area.height),
                        image);
      painter.restore();
    }
    if (axes) {
      draw_edges(pen, view, dataset, Edges::outline, colour_of(showing_.theme.lines));
      draw_volume_axes(pen, view, *picture.description);
    }
    paint_markers(pen, picture, view);
  }

  void paint_markers(Pen& pen, const Picture& picture, const Projection& view) const {
    if (!shares_frame(picture)) return;
    pen.painter().save();
    pen.painter().setClipRect(rect_of(view.area()));
    draw_markers(pen, showing_, picture, view);
    pen.painter().restore();
  }

  Showing showing_;
  std::map<Pane, SliceImages> slices_;
  VolumeView volume_;
};

Scene::Scene() : impl_(std::make_unique<Impl>()) {}

Scene::~Scene() = default;

void Scene::show(Showing showing) { impl_->show(std::move(showing)); }

bool Scene::settled() const { return impl_->volume().settled(); }

void Scene::refine() { impl_->volume().refine(); }

void Scene::paint(QPainter& painter) const { impl_->paint(painter); }

const std::string& Scene::problem() const { return impl_->volume().problem(); }

}  // namespace idx::viewer
