// The protocol as a client without idx::Client sees it, and idx::Client against a server that talks nonsense.
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server_builder.h>

#include <QTest>
#include <csignal>

#include "client/connection.hpp"
#include "idx/client.hpp"
#include "server/served_data.hpp"
#include "server/server_process.hpp"
#include "support/checks.hpp"
#include "wire/messages.hpp"
#include "wire/samples.hpp"

using namespace idx;
using namespace idx::test;

namespace {

/// Answers a read with too few samples, and a view with a brick that it never planned.
class Liar final : public v1::Query::Service {
  grpc::Status Describe(grpc::ServerContext*, const v1::DescribeRequest*, v1::Description* response) override {
    *response = wire::to_wire(Description{.box = {{}, {2, 1, 1}}, .bits = Template("V0"), .fields = {{"f"}}});
    return grpc::Status::OK;
  }

  grpc::Status Read(grpc::ServerContext*, const v1::ReadRequest*, grpc::ServerWriter<v1::ReadResponse>* call) override {
    v1::ReadResponse response;
    *response.mutable_chunk() = wire::cut_chunk(Bytes(8), {2, 1, 1}, {"f"}, {{}, {1, 1, 1}}, {});
    call->Write(response);
    response.mutable_report();
    call->Write(response);
    return grpc::Status::OK;
  }

  grpc::Status StreamViews(grpc::ServerContext*,
                           grpc::ServerReaderWriter<v1::ViewResponse, v1::ViewRequest>* call) override {
    for (v1::ViewRequest request; call->Read(&request);) {
      v1::ViewResponse response;
      response.set_view_id(request.update().view_id());
      *response.mutable_brick() = wire::to_wire({.samples = {.count = {1, 1, 1}}, .data = Bytes(4)}, {"f"}, {});
      if (request.has_update()) call->Write(response);
    }
    return grpc::Status::OK;
  }
};

}  // namespace

class ProtocolTest : public QObject {
  Q_OBJECT

  QTemporaryDir root_;
  std::optional<ServerProcess> server_;
  std::optional<wire::Connection> connection_;
  View view_;

  v1::ViewRequest update(std::uint64_t id, std::uint64_t credit) const {
    v1::ViewRequest request;
    request.set_credit(credit);
    request.mutable_update()->set_view_id(id);
    request.mutable_update()->set_dataset("large.idx");
    *request.mutable_update()->mutable_view() = wire::to_wire(view_);
    return request;
  }

 private slots:
  void initTestCase() {
    const std::string path = root_.filePath("large.idx").toStdString();
    write_large(path);
    view_ = whole_view(Dataset(path).describe(), "f");
    server_.emplace(root_.path().toStdString(), 3);
    connection_.emplace(server_->connection_file());
  }

  void cleanupTestCase() { server_.reset(); }

  // The pauses give a server that ignores credit the time to show it. A correct one passes at any speed.
  void credit_holds_bricks_back_and_a_new_view_drops_them() {
    const auto context = connection_->new_context();
    const auto call = connection_->stub().StreamViews(context.get());
    v1::ViewResponse response;
    QVERIFY(call->Write(update(1, 0)) && call->Read(&response) && response.has_plan());
    QTest::qSleep(300);
    QVERIFY(call->Write(update(2, 1)) && call->Read(&response) && response.has_plan());
    QVERIFY(call->Read(&response) && response.has_brick() && response.view_id() == 2);
    QVERIFY(response.cost() >= response.brick().data().raw().size() && response.brick().data().has_raw());
    QTest::qSleep(300);
    QVERIFY(call->Write(update(3, 0)) && call->Read(&response) && response.has_plan());

    const int planned = response.plan().bricks_size();
    QVERIFY(planned > 2 && call->WritesDone());
    int bricks = 0;
    while (call->Read(&response) && response.has_brick() && response.view_id() == 3) ++bricks;
    QCOMPARE(bricks, planned);
    QVERIFY(response.has_done() && !call->Read(&response) && call->Finish().ok());
  }

  void a_plain_read_comes_raw_in_bounded_messages() {
    v1::ReadRequest request = wire::to_wire(ReadRequest{"f", 0, lattice_in({{}, {200, 150, 140}})});
    request.set_dataset("large.idx");
    const auto context = connection_->new_context();
    const auto call = connection_->stub().Read(context.get(), request);
    v1::ReadResponse response;
    std::size_t bytes = 0;
    while (call->Read(&response) && response.has_chunk()) {
      QVERIFY(response.chunk().data().raw().size() <= 1U << 20);
      bytes += response.chunk().data().raw().size();
    }
    QCOMPARE(bytes, 200U * 150 * 140 * 4);
    QVERIFY(response.has_report() && !call->Read(&response) && call->Finish().ok());
  }

  void failures_have_fitting_statuses() {
    const auto status_for = [&](const std::string& dataset) {
      v1::DescribeRequest request;
      v1::Description response;
      request.set_dataset(dataset);
      return connection_->stub().Describe(connection_->new_context().get(), request, &response).error_code();
    };
    QCOMPARE(status_for("absent.idx"), grpc::NOT_FOUND);
    QCOMPARE(status_for("../large.idx"), grpc::INVALID_ARGUMENT);
    QCOMPARE(status_for(std::string(5 << 20, 'x')), grpc::RESOURCE_EXHAUSTED);
    QCOMPARE(status_for("large.idx"), grpc::OK);
  }

  void every_call_needs_the_token() {
    v1::Query::Stub& stub = connection_->stub();
    std::array<grpc::ClientContext, 6> bare;
    v1::ListDatasetsResponse list;
    v1::Description description;
    v1::StepSummary summary;
    for (const grpc::Status& status :
         {stub.ListDatasets(&bare[0], {}, &list), stub.Describe(&bare[1], {}, &description),
          stub.DescribeStep(&bare[2], {}, &summary), stub.Read(&bare[3], {})->Finish(),
          stub.Find(&bare[4], {})->Finish(), stub.StreamViews(&bare[5])->Finish()}) {
      QCOMPARE(status.error_code(), grpc::UNAUTHENTICATED);
    }
  }

  void the_client_notices_a_server_that_falls_silent() {
    const ServerProcess lone(root_.path().toStdString(), 1);
    const auto source = Client(lone.connection_file()).open("large.idx");
    kill(lone.pid(), SIGSTOP);
    const auto error = error_of([&] { source->describe(); });
    kill(lone.pid(), SIGCONT);
    QCOMPARE(mismatch(error, ErrorCode::unavailable, "cannot reach the server"), "");
  }

  void the_client_refuses_nonsense() {
    Liar liar;
    int port = 0;
    const auto server = grpc::ServerBuilder()
                            .RegisterService(&liar)
                            .AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(), &port)
                            .BuildAndStart();
    const std::string file = root_.filePath("liar.json").toStdString();
    wire::write_connection_file(file, {{"127.0.0.1", static_cast<std::uint16_t>(port)}, "token"});
    const auto source = Client(file).open("any.idx");
    Bytes values(8);
    IDX_VERIFY_ERROR(internal, "incomplete", source->read({"f", 0, {.count = {2, 1, 1}}}, values));
    const auto stream = source->open_view_stream();
    stream->update({}, {});
    IDX_VERIFY_ERROR(internal, "not in its view's plan", stream->next());
  }
};

QTEST_GUILESS_MAIN(ProtocolTest)
#include "server_protocol_test.moc"
