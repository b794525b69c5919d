#include "serve/http/parser.hpp"

#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/status.hpp>

#include "text/strings.hpp"

namespace husk::serve::http {
namespace {

namespace beast = boost::beast;
using beast::error_code;
using Text = beast::string_view;

std::string_view plain(Text text) {
  return {text.data(), text.size()};
}

template <bool is_request>
class BeastParser : public Parser, beast::http::basic_parser<is_request> {
 public:
  BeastParser() {
    this->header_limit(static_cast<std::uint32_t>(max_head.bytes));
    this->body_limit(UINT64_MAX);
  }

  bool take(std::string& input) override {
    const bool had_head = has_head();
    std::size_t used = 0;
    error_code error;
    while (!error && used < input.size() && !done() && has_head() == had_head)
      used += this->put(boost::asio::const_buffer(&input[used], input.size() - used), error);
    input.erase(0, used);
    const bool needs_more = error == beast::http::error::need_more;
    // Beast's limit leaves out a chunk's extensions and the trailer.
    if (error == beast::http::error::header_limit || (needs_more && input.size() > max_head.bytes))
      throw Refusal(431, "the headers are over the limit of " + to_string(max_head));
    if (error && !needs_more) throw Refusal(400, "this isn't HTTP/1.1: " + error.message());
    return done() || has_head() != had_head;
  }

  [[nodiscard]] bool has_head() const override { return has_head_; }
  [[nodiscard]] bool done() const override { return this->is_done(); }

 private:
  void on_request_impl(beast::http::verb, Text method, Text target, int version, error_code&) override {
    head.method = plain(method);
    head.target = plain(target);
    head.knows_chunks = version > 10;
  }

  void on_response_impl(int status, Text, int, error_code&) override { head.status = status; }

  void on_field_impl(beast::http::field, Text name, Text value, error_code&) override {
    if (!has_head_) head.fields.emplace_back(text::lower(plain(name)), plain(value));
  }

  // Only a recent Boost has this, so `override` would be an error with the others.
  virtual void on_trailer_field_impl(beast::http::field, Text, Text, error_code&) {}

  void on_header_impl(error_code& error) override {
    // The body's end would be anyone's guess, and a proxy's guess may differ.
    if (!this->chunked() && !head.field("transfer-encoding").empty())
      error = beast::http::error::bad_transfer_encoding;
    if (const auto length = this->content_length()) head.length = *length;
    head.keep_alive = head.knows_chunks && this->keep_alive();
    has_head_ = true;
  }

  std::size_t on_body_impl(Text bytes, error_code&) override {
    body += plain(bytes);
    return bytes.size();
  }

  std::size_t on_chunk_body_impl(std::uint64_t, Text bytes, error_code& error) override {
    return on_body_impl(bytes, error);
  }

  void on_body_init_impl(const boost::optional<std::uint64_t>&, error_code&) override {}
  void on_chunk_header_impl(std::uint64_t, Text, error_code&) override {}
  void on_finish_impl(error_code&) override {}

  bool has_head_ = false;
};

}  // namespace

std::unique_ptr<Parser> Parser::for_request() {
  return std::make_unique<BeastParser<true>>();
}

std::unique_ptr<Parser> Parser::for_response() {
  return std::make_unique<BeastParser<false>>();
}

std::string_view phrase_for(int status) {
  return plain(beast::http::obsolete_reason(static_cast<beast::http::status>(status)));
}

}  // namespace husk::serve::http
