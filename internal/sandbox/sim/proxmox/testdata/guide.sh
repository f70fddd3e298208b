# How sites were set up before there was `nodeyard prepare`.
pveum pool add kubernetes
pvesm add dir nodeyard-iso --path /var/lib/nodeyard-iso --content iso
pveum user add nodeyard@pve
grant() { pveum role add "$1" --privs "$3" && pveum acl modify "$2" --users nodeyard@pve --roles "$1"; }
case "$(pveversion)" in pve-manager/8.*) agent=VM.Monitor ;; *) agent=VM.GuestAgent.Audit ;; esac
grant NodeyardPool /pool/kubernetes "Pool.Audit VM.Allocate VM.Audit VM.PowerMgmt VM.Migrate VM.Config.CDROM VM.Config.Cloudinit VM.Config.CPU VM.Config.Disk VM.Config.Memory VM.Config.Network VM.Config.Options $agent"
grant NodeyardTemplate /vms/9000 "VM.Audit VM.Clone"
grant NodeyardDisks /storage/local-lvm "Datastore.AllocateSpace Datastore.Audit"
grant NodeyardISOs /storage/nodeyard-iso "Datastore.Allocate Datastore.AllocateTemplate Datastore.Audit"
grant NodeyardBridge /sdn/zones/localnetwork/vmbr0 SDN.Use
grant NodeyardHosts /nodes Sys.Audit
pveum acl modify / --users nodeyard@pve --roles NodeyardHosts --propagate 0
pveum user token add nodeyard@pve capi --privsep 0
