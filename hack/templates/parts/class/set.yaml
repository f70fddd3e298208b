<%/* It sets the field to a template, a variable or a value. */%>
- op: add
  path: /spec/template/spec/<% .field %>
  <% if .template %>
  valueFrom:
    template: |<% .template | trim | nindent 6 %>
  <% else if .variable %>
  valueFrom: {variable: <% .variable %>}
  <% else %>
  value: <% .value %>
  <% end %>
