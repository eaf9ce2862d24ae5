from pipesight_services.tabular import read_table


def test_times_and_numbers_may_have_exponents(tmp_path):
    (tmp_path / "a.csv").write_text("time,distance\n0E+00,1e-1\n1.250000000000000000e+01,2.5E+01\n")
    rows = read_table(tmp_path / "a.csv", ["time", "distance"])
    assert [(row.seconds("time"), row.number("distance")) for row in rows] == [(0, 0.1), (12.5, 25)]
