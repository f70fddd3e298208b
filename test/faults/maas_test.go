package faults_test

// maasActions can happen only on MAAS.
var maasActions = []action{}
