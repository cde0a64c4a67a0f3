import pytest
import shapely

from monitor.config.layer import LayerSection
from monitor.gis.layer_file import read_features
from monitor.scene.layer_shapes import layer_shapes
from tests.support.places import save_workbook

DAMS = [("Upper Dam", shapely.Point(-118, 34.3)), ("Lower Dam", shapely.Point(-117.9, 34.2))]
CLEAN = "name,longitude,latitude\nUpper Dam,-118.0,34.3\nLower Dam,-117.9,34.2\n"


def read(path, text=None):
    if text:
        path.write_text(text, "utf-8")
    return [(feature.name, feature.geometry) for feature in read_features(path)]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", CLEAN),
        ("a.txt", CLEAN.replace(",", "\t")),
        ("a.csv", "Presas\n\nnombre;latitud;longitud\nUpper Dam;34,3;-118\nLower Dam;34,2;-117,9\n"),
        ("a.csv", "WKT,name\nPOINT (-118 34.3),Upper Dam\nPOINT (-117.9 34.2),Lower Dam\n"),
    ],
)
def test_a_table_of_points_is_a_layer(tmp_path, name, text):
    assert read(tmp_path / name, text) == DAMS


def test_a_workbook_is_a_layer(tmp_path):
    assert read(save_workbook(tmp_path / "a.xlsx", Dams=[line.split(",") for line in CLEAN.splitlines()])) == DAMS


def test_each_row_that_is_left_out_is_named_with_its_line_and_cause(tmp_path):
    (path := tmp_path / "a.csv").write_text(CLEAN + "\nPlanned,,\nOdd,34.2,-117.9\n")
    first, second = layer_shapes(read_features(path), LayerSection(file=path), 0).complaints
    assert first == "feature 3 ('Planned') is left out: line 5: it has no longitude"
    assert "line 6" in second and "swapped" in second


def test_a_figure_with_a_decimal_comma_chooses_its_style(tmp_path):
    def drawn(power):
        (path := tmp_path / "a.csv").write_text(f"lon;lat;mw\n1,5;2,5;{power}\n")
        settings = LayerSection(file=path, by="mw", styles={">=500": {"marker-color": "red"}})
        return [shape.style for shape in layer_shapes(read_features(path), settings, 0).shapes.values()]

    assert drawn("1200,5") == drawn("900") != drawn("40,5")


def test_segments_with_a_title_line_and_an_end_line_are_lines(tmp_path):
    segment = " +1.40000E+02,+3.50000E+01\n +1.41000E+02,+3.60000E+01\n*** end of line segment ***\n"
    line = shapely.LineString([(140, 35), (141, 36)])
    assert read(tmp_path / "boundaries.txt", f"AA-BB   first boundary\n{segment}") == [("AA-BB first boundary", line)]
    assert read(tmp_path / "b.dig", f"AA\\BB\n{segment}BB/CC\n{segment}") == [("AA\\BB", line), ("BB/CC", line)]
