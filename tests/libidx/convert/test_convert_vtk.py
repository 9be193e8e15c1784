from converting import convert, fields


def test_point_and_cell_arrays_of_one_name_go_by_their_paths(dataset):
    array = "SCALARS p float\nLOOKUP_TABLE default\n"
    dataset.with_name("in.vtk").write_text(
        "# vtk DataFile Version 3.0\nboth\nASCII\nDATASET STRUCTURED_POINTS\n"
        "DIMENSIONS 2 2 2\nORIGIN 0 0 0\nSPACING 1 1 1\n"
        f"POINT_DATA 8\n{array}0 1 2 3 4 5 6 7\nCELL_DATA 1\n{array}9\n"
    )
    convert("in.vtk", dataset)
    assert fields(dataset)["PointData/p"]["range"]["max"] == 7
    assert fields("run-CellData_p.idx")["CellData/p"]["range"]["max"] == 9
