#pragma once

#include <QString>
#include <cstdint>
#include <string>

class QWidget;

namespace idx::viewer {

class Document;

/// A name for a file made from what is shown, such as "run-pressure-line.csv".
QString suggested_name(const Document& document, const QString& kind, const QString& extension);

enum class FigureCount : std::uint8_t { one, for_each_step };

void export_figures(QWidget* parent, Document& document, FigureCount count);
void export_visible_region(QWidget* parent, Document& document);
void export_table(QWidget* parent, Document& document, const QString& kind, const std::string& csv);
void export_state(QWidget* parent, Document& document);

}  // namespace idx::viewer
