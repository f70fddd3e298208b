# As cluster-template-maas.yaml, for MAAS's own Ubuntu image: each machine installs Kubernetes when it first boots.
# MAAS cannot tell a host its Machine's version, so an upgrade must change the one in preKubeadmCommands too.
<% part "flavor" "controlPlane" maas "workers" maas "ubuntu" true %>
