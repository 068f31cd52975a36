#pragma once

#include <cmath>
#include <map>

#include "panel/headless.hpp"
#include "support/test.hpp"

namespace test {

/// Drives a panel with simulated input, and recovers its text from the glyph quads that it draws.
class Screen {
 public:
  explicit Screen(nvprof::Profiler& profiler) : panel(profiler) { draw_until_refreshed(); }

  /// Draws enough frames for every cached result to be refreshed.
  void draw_until_refreshed() { draw_frames(35); }

  void click(ImVec2 position) {
    ImGui::GetIO().MousePos = position;
    for (const bool down : {false, true, false}) {
      ImGui::GetIO().MouseDown[0] = down;
      draw_frames(2);
    }
    ImGui::GetIO().MousePos = {-100, -100};
    draw_until_refreshed();
  }
  void click(std::string_view substring) { click(find_text(substring)); }

  /// Returns a point inside the first character of the bottommost match of `substring`.
  ImVec2 find_text(std::string_view substring) const {
    for (auto line = lines_.rbegin(); line != lines_.rend(); ++line) {
      const std::size_t offset = line->text.find(substring);
      if (offset != std::string::npos) return {line->character_x[offset] + 3, line->top + 6};
    }
    FAIL("\"" << substring << "\" is not in\n" << get_text());
    return {};
  }

  /// Returns all text from top to bottom, with one space for each horizontal gap.
  std::string get_text() const {
    std::string result;
    for (const Line& line : lines_) result += line.text + '\n';
    return result;
  }
  bool shows_text(std::string_view substring) const { return contains(get_text(), substring); }

  nvprof::Panel panel;

 private:
  struct Line {
    std::string text;
    std::vector<float> character_x;
    float top;
  };

  void draw_frames(int frame_count) {
    for (int frame = 0; frame < frame_count; ++frame) {
      ImGui::NewFrame();
      example::HeadlessImGui::fill_screen(panel);
#if IMGUI_VERSION_NUM >= 19200
      ImFontBaked* font = ImGui::GetFontBaked();
#else
      const ImFont* font = ImGui::GetFont();
#endif
      for (ImWchar character = '!'; character <= '~'; ++character) {
        const ImFontGlyph& glyph = *font->FindGlyph(character);
        glyphs_[{glyph.U0, glyph.V0}] = glyph;
      }
      ImGui::Render();
    }
    read_text();
  }

  void read_text() {
    std::map<long, std::map<float, const ImFontGlyph*>> rows;
    const ImDrawData& data = *ImGui::GetDrawData();
    for (int list = 0; list < data.CmdListsCount; ++list) {
      for (const ImDrawVert& vertex : data.CmdLists[list]->VtxBuffer) {
        const auto found = glyphs_.find({vertex.uv.x, vertex.uv.y});
        if (found == glyphs_.end()) continue;
        const ImFontGlyph& glyph = found->second;
        rows[std::lround(vertex.pos.y - glyph.Y0)][vertex.pos.x - glyph.X0] = &glyph;
      }
    }
    lines_.clear();
    for (const auto& [top, glyphs] : rows) {
      Line line{{}, {}, static_cast<float>(top)};
      float end = glyphs.begin()->first;
      for (const auto& [left, glyph] : glyphs) {
        if (left > end + 2) line.text += ' ';
        line.text += static_cast<char>(glyph->Codepoint);
        line.character_x.resize(line.text.size(), left);
        end = left + glyph->AdvanceX;
      }
      lines_.push_back(line);
    }
  }

  example::HeadlessImGui imgui_;
  std::map<std::pair<float, float>, ImFontGlyph> glyphs_;
  std::vector<Line> lines_;
};

}  // namespace test
