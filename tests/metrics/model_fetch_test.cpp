#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstdlib>
#include <map>
#include <thread>

#include "base/files.h"
#include "base/sha256.h"
#include "helpers.h"
#include "metrics/model.h"
#include "metrics/model_store.h"

namespace isobit::metrics {
namespace {

std::string response(const std::string& head, const std::string& body) {
  return fmt::format("HTTP/1.0 {}\r\nContent-Length: {}\r\n\r\n{}", head, body.size(), body);
}

// Serves whole responses by their paths, on loopback.
class Server {
 public:
  explicit Server(std::map<std::string, std::string> responses) {
    ::setenv("no_proxy", "*", 1);
    sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
    socklen_t size = sizeof address;
    EXPECT_EQ(::bind(socket_, reinterpret_cast<sockaddr*>(&address), size), 0);
    EXPECT_EQ(::listen(socket_, 4), 0);
    ::getsockname(socket_, reinterpret_cast<sockaddr*>(&address), &size);
    url = fmt::format("http://127.0.0.1:{}", ntohs(address.sin_port));
    thread_ = std::thread([this, responses = std::move(responses)] {
      for (int client = 0; (client = ::accept(socket_, nullptr, nullptr)) >= 0; ::close(client)) {
        std::string request;
        for (char c = 0; !request.ends_with("\r\n\r\n") && ::read(client, &c, 1) == 1;) request += c;
        const auto found = responses.find(request.substr(4, request.find(' ', 4) - 4));
        const std::string text = found != responses.end() ? found->second : response("404 Not Found", "");
        ::send(client, text.data(), text.size(), MSG_NOSIGNAL);
      }
    });
  }
  Server(const Server&) = delete;
  ~Server() {
    ::shutdown(socket_, SHUT_RDWR);
    thread_.join();
    ::close(socket_);
  }

  std::string url;

 private:
  int socket_ = ::socket(AF_INET, SOCK_STREAM, 0);
  std::thread thread_;
};

class Fetch : public testing::Test {
 protected:
  std::string refusal(const std::string& mirror) const {
    std::string message = test::message_of<InputError>([&] { store.fetch(mirror); });
    EXPECT_EQ(store.list()[0].place, ModelStatus::kMissing);
    return message;
  }

  const test::TemporaryFolder folder;
  const std::string json = test::model_json();
  const std::string hash = sha256(json);
  const Server server{{{"/good/model/a.json", response("200 OK", json)},
                       {"/moved/model/a.json", response("302 Found\r\nLocation: /good/model/a.json", "")},
                       {"/forged/model/a.json", response("200 OK", json + ' ')},
                       {"/cut/model/a.json", response("200 OK", json).substr(0, 99)},
                       {"/huge/model/a.json", response("200 OK", std::string(kMaxModelBytes + 1, ' '))}}};
  const std::string upstream = server.url + "/moved/model/a.json";
  const ModelStore store{
      {{"a", hash, {}, "model/a.json", upstream}, {"b", "hash", "built in"}}, {}, folder / "user"};
};

TEST_F(Fetch, GetsOnlyWhatIsMissing) {
  EXPECT_THAT(store.fetch(""), testing::ElementsAre("a"));
  EXPECT_EQ(store.read(*store.find("a")), json);
  EXPECT_TRUE(store.fetch(server.url + "/absent").empty());
}

TEST_F(Fetch, KeepsNothingButTheModel) {
  using testing::HasSubstr;
  EXPECT_THAT(refusal(server.url + "/absent"), HasSubstr("404"));
  EXPECT_THAT(refusal(server.url + "/forged"), HasSubstr("SHA-256"));
  EXPECT_THAT(refusal(server.url + "/cut"), HasSubstr("/cut/model/a.json: cannot download"));
  EXPECT_THAT(refusal(server.url + "/huge"), HasSubstr("larger than the limit"));
  EXPECT_THAT(refusal("file://" + folder.path().string()), HasSubstr("https://"));
  EXPECT_FALSE(std::filesystem::exists(folder / "user/a.json"));
}

TEST_F(Fetch, ReplacesAnotherFileOnlyByForce) {
  std::filesystem::create_directory(folder / "user");
  write_file(folder / "user/a.json", "mine");
  EXPECT_THROW(store.fetch(server.url + "/good/"), Error);
  EXPECT_EQ(read_file(folder / "user/a.json", 9), "mine");
  EXPECT_THAT(store.fetch(server.url + "/good/", true), testing::ElementsAre("a"));
}

}  // namespace
}  // namespace isobit::metrics
