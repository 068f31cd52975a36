#include "capture/capture_file.hpp"

#include <filesystem>
#include <format>
#include <fstream>
#include <random>

#include <nlohmann/json.hpp>

namespace test {
namespace {

void flatten_into(const nlohmann::json& object, Event& event) {
  for (const auto& [key, value] : object.items()) {
    if (value.is_string()) event.text[key] = value.get<std::string>();
    if (value.is_number()) event.number[key] = value.get<double>();
    if (value.is_boolean()) event.number[key] = value.get<bool>() ? 1 : 0;
  }
  for (const auto& value : object) {
    if (value.is_object()) flatten_into(value, event);
  }
}

std::vector<Event> parse_events(const std::string& text) {
  const nlohmann::json document = nlohmann::json::parse(text);
  REQUIRE(document.at("otherData").at("version") == nvprof::capture_format_version);
  std::map<double, std::string> paths{{0, ""}};
  std::vector<Event> events;
  for (const nlohmann::json& object : document.at("traceEvents")) {
    Event& event = events.emplace_back();
    flatten_into(object, event);
    if (object.at("ph") == "M") event.text["cat"] = object.at("name");
    if (event.text["cat"] == "nvprof_section") {
      const std::string& kind = event.text["kind"];
      const bool is_root = kind == "frame_thread" || kind == "workers" || kind == "thread";
      const std::string& parent = paths.at(event["parent"]);
      paths[event["id"]] = is_root ? "" : parent + (parent.empty() ? "" : "/") + event.text["name"];
    }
    if (event.has("sec")) event.path = paths.at(event["sec"]);
  }
  return events;
}

}  // namespace

CaptureFile::CaptureFile(const std::string& suffix)
    : path((std::filesystem::temp_directory_path() /
            std::format("nvprof-{}{}", std::random_device()(), suffix))
               .string()) {}

CaptureFile::~CaptureFile() { std::filesystem::remove(path); }

std::string CaptureFile::read_contents() const {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

std::vector<Event> CaptureFile::get_events(const std::string& kind) const {
  std::vector<Event> selected = parse_events(read_contents());
  std::erase_if(selected, [&](const Event& event) { return event.text.at("cat") != kind; });
  return selected;
}

std::string CaptureFile::get_outline() const {
  std::string text;
  for (const Event& event : parse_events(read_contents())) {
    if (event.text.at("cat") == "cpu") text += event.path + " ";
    if (event.text.at("cat") != "frame") continue;
    text +=
        std::format("|{}{} ", static_cast<int>(event["frame"]), event.has("partial") ? "?" : "");
  }
  return text;
}

}  // namespace test
