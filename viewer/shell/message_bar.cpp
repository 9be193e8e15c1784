#include "shell/message_bar.hpp"

#include <QHBoxLayout>
#include <QLabel>
#include <QPushButton>

#include "command/output.hpp"

namespace idx::viewer {

MessageBar::MessageBar(QWidget* parent) : QFrame(parent), text_(new QLabel) {
  setObjectName("Message bar");
  setStyleSheet("QFrame { background: #7a2626; color: white; border-radius: 5px; }");
  text_->setObjectName("Message");
  text_->setTextFormat(Qt::PlainText);
  text_->setTextInteractionFlags(Qt::TextSelectableByMouse);
  text_->setWordWrap(true);
  text_->setMinimumWidth(1);
  auto* dismiss = new QPushButton("Dismiss");
  dismiss->setObjectName("Dismiss");
  connect(dismiss, &QPushButton::clicked, this, &QWidget::hide);
  auto* layout = new QHBoxLayout(this);
  layout->addWidget(text_, 1);
  layout->addWidget(dismiss);
  hide();
}

void MessageBar::show_message(const std::string& message) {
  text_->setText(QString::fromStdString(command::printable(message)));
  show();
}

}  // namespace idx::viewer
