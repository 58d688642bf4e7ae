black_box_tests += files(
)
