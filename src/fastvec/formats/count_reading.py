from fastvec.formats.count_writing import describe as describe
