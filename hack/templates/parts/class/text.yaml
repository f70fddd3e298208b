<% part "if-set" "lines" (print "- name: " .name "\n  value: |-\n    ") %>
