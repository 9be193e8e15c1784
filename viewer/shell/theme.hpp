#pragma once

#include <QIcon>
#include <cstdint>

namespace idx::viewer {

enum class ThemeChoice : std::uint8_t { system, light, dark };

/// Gives the whole application its style and colours. It may be called again while windows are open.
void apply_theme(ThemeChoice choice);

bool theme_is_dark();

/// One of resources/icons, in the colour that text has whenever it is drawn.
QIcon icon(const QString& name);

}  // namespace idx::viewer
