---
# Two sources
main: &main "src/m\x61in.c"
input_files: [*main, !!str 'lib/*.[ch]']
note: |
  text
options: {data_model: ILP32, language: ~}
