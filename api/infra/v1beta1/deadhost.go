package v1beta1

// DeadHostAnnotation has the ID of the dead host on which an instance was left. A HostMaintenance puts it on a machine
// whose deletion it ends, and the machine passes it on to the record of its instance.
const DeadHostAnnotation = "nodeyard.io/dead-host"

// SeenAliveAnnotation is on a HostMaintenance in the mode Dead whose host has been seen alive since. While it is there,
// nothing is replaced, because the host's next outage may be a mere reboot.
const SeenAliveAnnotation = "nodeyard.io/seen-alive"
