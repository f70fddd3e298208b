# The next lines appear only if "${<% .variable %>:= }" is not empty. Each part between commas becomes one item of plain text.
${<% .variable %>/${<% .variable %>:=-}/- name: <% .name %>
  value:
    - |-
      }${<% .variable %>//,/
    - |-
      }
