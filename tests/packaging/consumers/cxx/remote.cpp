// Prints the datasets and fields of the server that wrote server.json.

#include <cstdio>
#include <idx/client.hpp>
#include <string>

int main() {
  idx::Client client("server.json");
  for (const std::string& name : client.list()) {
    const idx::Description description = client.open(name)->describe();
    for (const idx::Field& field : description.fields) std::printf("%s %s\n", name.c_str(), field.name.c_str());
  }
}
