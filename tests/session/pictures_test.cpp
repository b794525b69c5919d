// Pictures come back, once.
#include "support/catch.hpp"
#include "support/session.hpp"
#include "text/base64.hpp"

namespace husk::test {
namespace {

constexpr const char* image_with_plots = "husk-test-data";

TEST_CASE("a cell shows each picture once however it was left", "[engine][session]") {
  Session session(session_here({.memory = MiB(512), .image = image_with_plots}));
  const CellOptions options{.timeout = 90s, .collect_files = true};
  REQUIRE(session.run("import io, matplotlib.pyplot as plt\nplt.rcParams['figure.figsize'] = 2, 1", options)
              .succeeded());
  for (const auto& [cell_code, pictures] : std::initializer_list<std::pair<const char*, std::size_t>>{
           {"plt.plot([1, 2])", 1},
           {"1", 0},
           {"plt.plot([1]); plt.show(); plt.plot([2]); plt.show()", 2},
           {"fig, ax = plt.subplots(); fig", 1},
           {"ax.set_title('later'); fig", 1},
           {"plt.plot([1]); display(plt.gcf()); plt.show()", 1},
           {"plt.plot([1]); plt.savefig('a.pdf'); plt.close()", 1},
           {"plt.plot([1]); plt.savefig('b.png'); plt.title('more'); plt.show()", 2},
           {"plt.plot([1]); plt.savefig(io.BytesIO())", 1},
           {"plt.plot([1]); 1 / 0", 1},
           {"plt.figure();", 0},
           {"for n in range(14): plt.plot([n]); plt.savefig(f'{n}.png'); plt.close()", 12},
           {"from PIL import Image\nimage = Image.new('CMYK', (4, 4)); image.show()", 1},
           {"image", 1},
           {"import os\nImage.frombytes('RGB', (1600, 1600), os.urandom(3 * 1600**2))", 1},
           {"a, b = (plt.subplots()[0] for _ in 'ab'); plt.show(); a.savefig('a.png'); b.savefig('b.png')",
            2},
           {"plt.plot([1]); plt.savefig('d.png'); plt.tight_layout(); plt.show()", 1},
           {"plt.plot([1]); plt.show()\nif not os.fork(): plt.plot([2]); plt.show(); os._exit(0)\nos.wait();",
            2}}) {
    CAPTURE(cell_code);
    const CellResult cell = session.run(cell_code, options);
    CHECK(cell.err.empty());
    CHECK(cell.displays.size() == pictures);
    for (const Display& display : cell.displays) CHECK(display.at("image/png").starts_with("iVBORw0KGgo"));
  }
  for (const char* order : {"plt.savefig('c.png'); plt.show()", "plt.show(); plt.savefig('c.png')",
                            "plt.savefig('c.svg'); plt.savefig('c')"}) {
    CAPTURE(order);
    const CellResult cell = session.run(std::string("plt.plot([3, 1]);") + order, options);
    REQUIRE(cell.displays.size() == 1);
    CHECK((text::from_base64(cell.displays[0].at("image/png")) == cell.files.at(0).content));
    CHECK(answer(session, "len(Image.open('c.png').getcolors(1 << 20)) > 9") == "True");
  }
  CHECK(answer(session,
               "plt.plot([1]); plt.show(); plt.plot([2]); plt.close(); plt.savefig('blank.png')\n"
               "len(Image.open('blank.png').getcolors(1 << 20))") == "1");
  for (const char* ending : {"chart.show()", "chart"}) {
    const CellResult cell = session.run(
        std::string("import plotly.graph_objects as go\nchart = go.Figure(go.Bar(y=[7]))\n") + ending,
        options);
    REQUIRE(cell.displays.size() == 1);
    CHECK_THAT(cell.displays[0].at("application/vnd.plotly.v1+json"), contains(R"("y":[7])"));
  }
  CHECK(session.run("plt.plot([1]); plt.show(); os._exit(0)", options).displays.size() == 1);
}

TEST_CASE("a script's pictures come back as one file each", "[engine][session]") {
  const Result result =
      run_code(R"(
import matplotlib.pyplot as plt, plotly.graph_objects as go
from PIL import Image
plt.plot([1, 2]); plt.show(); plt.tight_layout(); plt.savefig("after.png")
print(len(Image.open("after.png").getcolors(1 << 20)) > 9)
plt.plot([2, 1]); plt.savefig("before.png"); plt.show()
Image.new("RGB", (4, 4)).show()
go.Figure(go.Bar(y=[7])).show()
plt.figure(); plt.plot([1]); plt.savefig("open.pdf")
plt.figure(); plt.plot([2])
)",
               {.timeout = 90s, .memory = MiB(512), .image = image_with_plots, .collect_files = true});
  CHECK(result.err.empty());
  CHECK(result.out == "True\n");
  CHECK(paths_of(result.files) == "after.png before.png figure-1.html figure-1.png figure-2.png open.pdf");
}

}  // namespace
}  // namespace husk::test
