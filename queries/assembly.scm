; What GNU inline assembly does to the program's variables, in C and C++.

(gnu_asm_input_operand
  value: (_) @read)

; A `+` in the constraint makes an output an input too.
(gnu_asm_output_operand
  constraint: (_) @_constraint
  value: (_) @read
  (#match? @_constraint "[+]"))

(gnu_asm_output_operand
  value: (_) @written)
