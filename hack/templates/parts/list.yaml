# Each part of "${<% .variable %>:= }" between commas becomes one item of plain text.
<% .field %>: ${<% .variable %>/${<% .variable %>:=-}/
  - |- #} []
    ${<% .variable %>//,/
  - |-
    }
