<%/* How a Cluster's group of workers is rolled out, drained and checked. It takes the backend, and the name of its reboot template. */%>
rollout:
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxSurge: ${WORKER_MAX_SURGE:=<% .backend.MaxSurge %>}
      maxUnavailable: ${WORKER_MAX_UNAVAILABLE:=<% .backend.MaxUnavailable %>}
<% part "class/drain" %>
<% $checks := text "checks" "backend" .backend "name" .name "maxUnhealthy" "" | trimSuffix "\n" %>
<% part "if-set" "variable" "WORKER_MAX_UNHEALTHY" "lines" (print "healthCheck:\n" (indent 2 $checks)) %>
