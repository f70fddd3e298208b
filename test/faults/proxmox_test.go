package faults_test

// proxmoxActions can happen only on Proxmox.
var proxmoxActions = []action{}
