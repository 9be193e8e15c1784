#include <QBuffer>
#include <QImage>
#include <span>

#include "command/output.hpp"
#include "command/pending_file.hpp"
#include "model/session.hpp"
#include "model/wording.hpp"
#include "scene/legend.hpp"
#include "scene/offscreen.hpp"
#include "shell/launch.hpp"

namespace idx::viewer {
namespace {

News next_news(Session& session) {
  News news = session.wait_for_news();
  if (news.error) throw Error(*news.error);
  if (!news.choices.empty()) {
    throw Error(ErrorCode::invalid_argument, "the server has " + std::to_string(news.choices.size()) +
                                                 " datasets; name one, such as '" + news.choices.front() +
                                                 "' (idx-query lists them all)");
  }
  return news;
}

QByteArray png_of(const std::vector<std::uint8_t>& pixels, const Viewport& size) {
  QBuffer png;
  const QImage image(pixels.data(), size.width, size.height, 3 * qsizetype{size.width}, QImage::Format_RGB888);
  if (!image.save(&png, "PNG")) throw Error(ErrorCode::internal, "cannot encode the picture; choose a smaller --size");
  return png.data();
}

}  // namespace

void write_screenshot(Workers& workers, const SourceAddress& address, const Wishes& wishes, const Viewport& size,
                      const std::string& path) {
  Session session(workers, open_source, address, [] {});
  const News opened = next_news(session);
  const Layer layer = first_layer(*opened.description, opened.address, wishes);
  command::PendingFile file(path);
  Offscreen offscreen(size);
  session.show({.layer = layer, .viewport = data_viewport(size), .progressive = false});
  std::shared_ptr<const Picture> picture;
  while (!picture) picture = next_news(session).picture;

  const QByteArray png = png_of(offscreen.draw(picture), size);
  file.write(0, std::as_bytes(std::span(png.data(), png.size())));
  file.publish();
  if (picture->status.worst != BrickState::complete) command::warn(missing_text(picture->status));
}

}  // namespace idx::viewer
