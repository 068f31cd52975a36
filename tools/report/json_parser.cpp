#include "json_parser.hpp"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <format>

#include <rapidjson/encodedstream.h>
#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

#include "nvprof/capture.hpp"
#include "nvprof/detail/assert.hpp"

namespace nvprof::frames {
namespace {

constexpr int max_nesting_depth = 64;
constexpr std::size_t max_losses = 256;
constexpr std::size_t max_loss_text_bytes = 256;
constexpr std::uint64_t max_token_bytes = 16U << 20U;

/// RapidJSON 1.1's own conversion is inexact, and crashes on some huge negative exponents.
constexpr unsigned parse_flags = rapidjson::kParseNumbersAsStringsFlag;

/// Converts the `size` characters of `text`, which must also be null-terminated.
double parse_number(const char* text, std::size_t size) {
  double value = 0;
  if (std::from_chars(text, text + size, value).ec == std::errc()) return value;
  // `from_chars` rejects overflow and underflow; `strtod` returns infinity or zero for them.
  return std::strtod(text, nullptr);
}

/// Holds the chunk of the file that is being parsed, and its byte offset.
struct ChunkReader {
  /// Returns the next chunk, or null at the end of the file. RapidJSON buffers a whole string, so a
  /// token longer than `max_token_bytes` is rejected to bound memory.
  const char* read_next_chunk() {
    bytes_since_token += current.size();
    if (bytes_since_token > max_token_bytes) throw InvalidEvent("a value is over 16 MiB long");
    offset += current.size();
    current = source();
    return current.empty() ? nullptr : current.data();
  }

  const ByteSource& source;
  std::string_view current = {};
  std::uint64_t offset = 0;
  std::uint64_t bytes_since_token = 0;
};

/// Implements RapidJSON's stream concept. It is small, so that the parser can copy it into
/// registers.
// NOLINTBEGIN(readability-identifier-naming,bugprone-derived-method-shadowing-base-method)
class Stream {
 public:
  using Ch = char;

  explicit Stream(ChunkReader& chunks) : chunks_(&chunks) { refill(); }

  char Peek() const { return *cursor_; }
  char Take() {
    const char character = *cursor_;
    if (RAPIDJSON_UNLIKELY(++cursor_ == end_)) refill();
    return character;
  }
  /// Is unused: errors report the 64-bit `get_position` instead.
  std::size_t Tell() const { return 0; }
  const char* Peek4() const { return end_ - cursor_ >= 4 ? cursor_ : nullptr; }

  char* PutBegin() { return nullptr; }
  void Put(char /*unused*/) {}
  std::size_t PutEnd(char* /*unused*/) { return 0; }

  bool is_exhausted() const { return cursor_ == &terminator; }
  std::uint64_t get_position() const {
    return chunks_->offset +
           (is_exhausted() ? 0 : static_cast<std::uint64_t>(cursor_ - chunks_->current.data()));
  }

 private:
  static constexpr char terminator = '\0';

  void refill() {
    cursor_ = chunks_->read_next_chunk();
    end_ = cursor_ != nullptr ? cursor_ + chunks_->current.size() : &terminator + 1;
    if (cursor_ == nullptr) cursor_ = &terminator;
  }

  const char* cursor_ = nullptr;
  const char* end_ = nullptr;
  ChunkReader* chunks_;
};

}  // namespace
}  // namespace nvprof::frames

template <>
struct rapidjson::StreamTraits<nvprof::frames::Stream> {
  enum { copyOptimization = 1 };
};

namespace nvprof::frames {
namespace {

/// Receives RapidJSON's SAX events. It collects the known members of each capture event, in any
/// order, and skips the others.
class Handler : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Handler> {
 public:
  Handler(ChunkReader& chunks, Fields& header, const std::function<void(const Event&)>& on_event)
      : chunks_(chunks), header_(header), on_event_(on_event) {}

  bool Null() { return set_scalar(Fields::Type::null); }
  bool Bool(bool value) {
    return set_scalar(value ? Fields::Type::true_value : Fields::Type::false_value);
  }

  bool RawNumber(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    const double value = parse_number(text, size);
    if (fields_ == nullptr) return handle_unstored_value(value);
    fields_->set_number(key_, value);
    return true;
  }

  bool String(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    if (fields_ == nullptr) return handle_unstored_value(0);
    if (key_ != frames::Key::unknown) fields_->set_text(key_, {text, size});
    return true;
  }

  bool Key(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    key_ = find_key({text, size});
    if (get_state() == ParserState::counts)
      count_key_.assign(text, std::min<std::size_t>(size, max_loss_text_bytes));
    return true;
  }

  bool StartObject() { return push_state(begin_object()); }
  bool StartArray() {
    if (get_state() == ParserState::outside) return false;
    if (get_state() == ParserState::events) handle_unstored_value(0);
    if (get_state() == ParserState::args && key_ == frames::Key::problems)
      return push_state(ParserState::problems);
    const bool is_event_list = get_state() == ParserState::root && key_ == frames::Key::traceEvents;
    has_events_ = has_events_ || is_event_list;
    return push_state(is_event_list ? ParserState::events : ParserState::other);
  }

  bool EndObject(rapidjson::SizeType /*members*/) {
    if (get_state() == ParserState::header) validate_header();
    if (get_state() == ParserState::event) on_event_(event_);
    if (get_state() == ParserState::problem) add_problem();
    return pop_state();
  }
  bool EndArray(rapidjson::SizeType /*elements*/) { return pop_state(); }

  bool is_capture() const { return is_capture_; }
  bool has_events() const { return has_events_; }
  std::uint64_t get_event_number() const { return event_number_; }

 private:
  /// Identifies the object or array that encloses the current token.
  enum class ParserState : std::uint8_t {
    outside,
    root,
    header,
    events,
    event,
    args,
    counts,
    problems,
    problem,
    other
  };

  ParserState get_state() const { return state_stack_[depth_]; }

  /// Returns the state for an object that starts at the current token, and clears its storage.
  ParserState begin_object() {
    using frames::Key;
    switch (get_state()) {
      case ParserState::outside: return ParserState::root;
      case ParserState::root:
        return key_ == Key::otherData ? ParserState::header : ParserState::other;
      case ParserState::event: return key_ == Key::args ? ParserState::args : ParserState::other;
      case ParserState::args: return key_ == Key::counts ? ParserState::counts : ParserState::other;
      case ParserState::problems: problem_.clear(); return ParserState::problem;
      case ParserState::events:
        ++event_number_;
        event_.clear();
        event_.args.clear();
        event_.counts.clear();
        event_.problems.clear();
        return ParserState::event;
      default: return ParserState::other;
    }
  }

  bool push_state(ParserState state) {
    if (depth_ == max_nesting_depth)
      throw InvalidEvent(
          std::format("values are nested too deeply; the limit is {} levels", max_nesting_depth));
    if (fields_ != nullptr) fields_->set_type(key_, Fields::Type::nested);
    state_stack_[++depth_] = state;
    return select_fields();
  }

  bool pop_state() {
    NVPROF_ASSERT(depth_ != 0);
    --depth_;
    return select_fields();
  }

  bool select_fields() {
    chunks_.bytes_since_token = 0;
    switch (get_state()) {
      case ParserState::event: fields_ = &event_; break;
      case ParserState::args: fields_ = &event_.args; break;
      case ParserState::problem: fields_ = &problem_; break;
      case ParserState::header: fields_ = &header_; break;
      default: fields_ = nullptr;
    }
    return true;
  }

  bool set_scalar(Fields::Type type) {
    if (fields_ == nullptr) return handle_unstored_value(0);
    fields_->set_type(key_, type);
    return true;
  }

  /// Handles a value that belongs to no `Fields`. `number` is zero unless the value is a number.
  bool handle_unstored_value(double number) {
    chunks_.bytes_since_token = 0;
    if (get_state() == ParserState::events) {
      ++event_number_;
      throw InvalidEvent("it is not an object");
    }
    if (get_state() == ParserState::counts) add_loss(event_.counts, {}, count_key_, number);
    return get_state() != ParserState::outside;
  }

  static void add_loss(std::vector<Loss>& losses, std::string_view id, std::string_view text,
                       double count) {
    if (count < 1 || losses.size() == max_losses) return;
    losses.push_back({.id = std::string(id.substr(0, max_loss_text_bytes)),
                      .text = std::string(text.substr(0, max_loss_text_bytes)),
                      .count = static_cast<std::uint64_t>(std::min(count, 1e18))});
  }

  void add_problem() {
    using frames::Key;
    // Another event may have an unrelated member named `problems`, so nothing is required here.
    if (problem_.get_type(Key::count) != Fields::Type::number) return;
    add_loss(event_.problems, problem_.get_text_or_empty(Key::id),
             problem_.get_text_or_empty(Key::text), problem_.get_number(Key::count));
  }

  void validate_header() {
    if (header_.get_text_or_empty(frames::Key::format) != "nvprof")
      throw InvalidEvent(R"("format" is not "nvprof")");
    is_capture_ = true;
    const std::uint64_t version = header_.get_integer(frames::Key::version);
    if (version == 0) throw InvalidEvent("there is no format version 0");
    if (version > capture_format_version) {
      throw Failure(
          std::format("the capture has format version {}, and this release reads up to {}; use a "
                      "newer nvprof-frames",
                      version, capture_format_version));
    }
  }

  ChunkReader& chunks_;
  Fields& header_;
  const std::function<void(const Event&)>& on_event_;
  Event event_;
  Fields problem_;
  Fields* fields_ = nullptr;
  frames::Key key_ = frames::Key::unknown;
  std::string count_key_;
  std::array<ParserState, max_nesting_depth + 1> state_stack_{};
  std::size_t depth_ = 0;
  std::uint64_t event_number_ = 0;
  bool is_capture_ = false;
  bool has_events_ = false;
};
// NOLINTEND(readability-identifier-naming,bugprone-derived-method-shadowing-base-method)

rapidjson::ParseResult parse_json(Stream& stream, Handler& handler) {
  if (stream.Peek() == '{') return rapidjson::Reader().Parse<parse_flags>(stream, handler);
  // Encoding detection is slower, and is needed only for a file that an editor has saved again.
  rapidjson::AutoUTFInputStream<unsigned, Stream> decoded(stream);
  rapidjson::GenericReader<rapidjson::AutoUTF<unsigned>, rapidjson::UTF8<>> reader;
  return reader.Parse<parse_flags>(decoded, handler);
}

/// Skips zero bytes, and returns whether the file ends after them. A power failure can leave zeros
/// in place of a file's last blocks.
bool skip_zeros_to_end(Stream& stream, ChunkReader& chunks) {
  for (; !stream.is_exhausted() && stream.Peek() == '\0'; stream.Take())
    chunks.bytes_since_token = 0;
  return stream.is_exhausted();
}

}  // namespace

ParsedFile parse_capture(const ByteSource& source,
                         const std::function<void(const Event&)>& on_event) {
  constexpr const char* not_a_capture =
      R"(not an nvprof capture: it is not a JSON object whose "otherData" has "format":"nvprof")";
  ParsedFile file;
  ChunkReader chunks{.source = source};
  Stream stream(chunks);
  if (stream.is_exhausted()) throw Failure("the file is empty");
  if (chunks.current.starts_with("\x1f\x8b")) {
    throw Failure("the file is compressed; use: gzip -dc FILE | nvprof-frames report -");
  }

  Handler handler(chunks, file.header, on_event);
  rapidjson::ParseResult result;
  try {
    result = parse_json(stream, handler);
  } catch (const InvalidEvent& error) {
    if (!handler.is_capture()) throw Failure(not_a_capture);
    const std::uint64_t number = handler.get_event_number();
    throw Failure(std::format("the capture is corrupt in {}: {}",
                              number != 0 ? std::format("event {}", number) : "its header",
                              error.what()));
  }

  const std::uint64_t position = stream.get_position();
  const bool at_end = skip_zeros_to_end(stream, chunks);
  if (!handler.is_capture()) {
    if (at_end && result.Code() == rapidjson::kParseErrorDocumentEmpty) {
      throw Failure("the file is empty");
    }
    const bool is_truncated =
        at_end && result.IsError() && result.Code() != rapidjson::kParseErrorTermination;
    throw Failure(is_truncated ? "the file ends before a capture's header does" : not_a_capture);
  }
  if (!at_end) {
    throw Failure(std::format(
        "the capture is corrupt at byte {}: {}", position,
        result.IsError() ? rapidjson::GetParseError_En(result.Code()) : "Unexpected zero byte."));
  }
  file.is_complete = !result.IsError();
  if (file.is_complete && !handler.has_events()) {
    throw Failure(R"(the capture is corrupt: it has no "traceEvents" list)");
  }
  return file;
}

}  // namespace nvprof::frames
