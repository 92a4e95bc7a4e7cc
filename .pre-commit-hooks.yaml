- id: acclint
  name: acclint
  description: Find OpenACC data mistakes. Builds acclint on first use.
  entry: &entry acclint check --force-exclude --since HEAD
  language: python
  # Include files often have no extension.
  files: &files (?i)(\.(c|cc|cpp|cxx|c\+\+|cu|cuh|h|hh|hpp|hxx|ipp|tpp|txx|tcc|inl|def|inc|fh|fi|h90|i90|f|for|ftn|f77|f90|f95|f03|f08|cuf|fpp|fypp|usr)|(^|/)[^./]+)$
  types: [text]
  # One process reads the project once.
  require_serial: true

- id: acclint-system
  name: acclint
  description: Find OpenACC data mistakes, with the acclint that is on the PATH.
  entry: *entry
  language: system
  files: *files
  types: [text]
  require_serial: true
