#include "scene/figure.hpp"

#include <QBuffer>
#include <QImage>
#include <QPainter>
#include <QPdfWriter>
#include <span>

#include "command/pending_file.hpp"
#include "scene/scene.hpp"

#include "idx/error.hpp"

namespace idx::viewer {
namespace {

/// QPainter addresses no more.
constexpr int longest_side = 32767;
/// So that text in a PDF has about 8 points, and a single pane fills the width of a page.
constexpr double points_per_unit = 0.63;

bool has_extension(const std::string& path, const char* extension) {
  return QString::fromStdString(path).endsWith(extension, Qt::CaseInsensitive);
}

}  // namespace

void check_figure(const std::string& path, const Viewport& size) {
  if (!has_extension(path, ".png") && !has_extension(path, ".pdf")) {
    throw Error(ErrorCode::invalid_argument, "'" + path + "' is no name for a figure; end it in .png or .pdf");
  }
  if (std::min(size.width, size.height) < 1 || std::max(size.width, size.height) > longest_side) {
    throw Error(ErrorCode::invalid_argument,
                "a figure has 1 to " + std::to_string(longest_side) + " pixels on a side; choose another size");
  }
}

struct Figure::Impl {
  void write_pdf(QIODevice& device) const {
    QPdfWriter pdf(&device);
    pdf.setCreator("idx-viewer");
    const QSizeF pixels(page.size.width, page.size.height);
    pdf.setPageSize(QPageSize(pixels * points_per_unit / page.unit, QPageSize::Point, {}, QPageSize::ExactMatch));
    pdf.setPageMargins({});
    QPainter painter(&pdf);
    const double scale = std::min(pdf.width() / pixels.width(), pdf.height() / pixels.height());
    painter.scale(scale, scale);
    scene.paint(painter);
  }

  Scene scene;
  Page page;
};

Figure::Figure() : impl_(std::make_unique<Impl>()) {}

Figure::~Figure() = default;

void Figure::begin(const State& state, const Viewport& size, const Pictures& pictures) {
  impl_->page = figure_page(state, size);
  impl_->scene.show({.state = state,
                     .pictures = pictures,
                     .page = impl_->page,
                     .theme = theme_for(state, light_theme),
                     .repeatable = true});
}

bool Figure::advance() {
  impl_->scene.refine();
  if (!impl_->scene.problem().empty()) throw Error(ErrorCode::unsupported, impl_->scene.problem());
  return !impl_->scene.settled();
}

QImage Figure::image() {
  while (advance()) continue;
  QImage image(impl_->page.size.width, impl_->page.size.height, QImage::Format_RGB32);
  if (image.isNull()) throw Error(ErrorCode::unsupported, "the figure does not fit the memory; choose a smaller size");
  QPainter painter(&image);
  impl_->scene.paint(painter);
  painter.end();
  return image;
}

void Figure::write(const std::string& path) {
  check_figure(path, impl_->page.size);
  command::PendingFile file(path);
  QBuffer buffer;
  buffer.open(QIODevice::WriteOnly);
  if (has_extension(path, ".pdf")) {
    while (advance()) continue;
    impl_->write_pdf(buffer);
  } else if (!image().save(&buffer, "PNG")) {
    throw Error(ErrorCode::internal, "cannot encode the figure; choose a smaller size");
  }
  file.write(0, std::as_bytes(std::span(buffer.data().data(), buffer.data().size())));
  file.publish();
}

}  // namespace idx::viewer
