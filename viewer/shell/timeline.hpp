#pragma once

#include <QList>

class QAction;
class QWidget;

namespace idx::viewer {

class Document;

/// The steps on an axis of physical time, between buttons for the `transport` actions and for `follow`.
QWidget* make_timeline(Document& document, const QList<QAction*>& transport, QAction* follow);

}  // namespace idx::viewer
