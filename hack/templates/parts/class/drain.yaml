<% part "if-set" "variable" "NODE_DRAIN_TIMEOUT_SECONDS" "lines" "deletion:\n  nodeDrainTimeoutSeconds: " %>
