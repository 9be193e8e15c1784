#pragma once

class QWidget;

namespace idx::viewer {

class Document;
class Section;

/// The sections that decide how the data is drawn. It shows those that bear on the layout.
QWidget* make_display_panel(Document& document);

// Where the data is cut, and its proportions. They are parts of that panel.
Section* make_slice_section(Document& document);
Section* make_crop_section(Document& document);
Section* make_shape_section(Document& document);

}  // namespace idx::viewer
