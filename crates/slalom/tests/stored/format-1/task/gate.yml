format_version: '2.0'
input_files: gate.c
options:
  language: C
  data_model: ILP32
