"""Plays a MAAS host with Pods, and prints who can reach what. It must start in an empty network
namespace. Its arguments are a folder with guard.py, and the firewall tool that the host has."""

import os
import shutil
import subprocess
import sys
import time

ROOT, TOOL = sys.argv[1:]
assert not subprocess.check_output(["ip", "route"]), "the network is not empty"

TARGETS = {
    "region": ("192.0.2.1", 5240), "tls": ("192.0.2.1", 8443), "rack": ("192.0.2.2", 5248), "far-rack": ("192.0.2.3", 5248),
    "rack-v6": ("2001:db8::2", 5248), "proxy": ("192.0.2.2", 8000), "own-proxy-port": ("192.0.2.2", 8800), "dns": ("192.0.2.2", 53),
    "other-web": ("192.0.2.3", 8000), "site-proxy": ("192.0.2.3", 3128),
}
LISTEN = """import socket, sys
held = [socket.create_server(("", int(port)), family=socket.AF_INET6, dualstack_ipv6=True, backlog=1000) for port in sys.argv[1:]]
print(flush=True)
sys.stdin.read()"""
# A veth pair answers within the call, so only a dropped packet takes a second.
CONNECT = """import socket, sys
try:
    socket.create_connection((sys.argv[1], int(sys.argv[2])), 1)
    print("open")
except socket.timeout:
    print("closed")"""


def inside(place, *args):
    enter = ["nsenter", "--net=/proc/%d/ns/net" % place.pid] if place else []
    return subprocess.check_output(enter + list(args), text=True).strip()


def sh(place, script):
    inside(place, "sh", "-ec", script)


def attach(link, near, far, near6, far6, ports=()):
    place = subprocess.Popen(["unshare", "--net", sys.executable, "-c", LISTEN, *map(str, ports)], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    place.stdout.readline()
    sh(None, f"""ip link add {link} type veth peer name eth0 netns {place.pid}
        ip address add {near}/24 dev {link}; ip address add {near6}/64 dev {link} nodad; ip link set {link} up""")
    sh(place, f"""ip address add {far}/24 dev eth0; ip address add {far6}/64 dev eth0 nodad; ip link set eth0 up
        ip route add default via {near}; ip route add default via {near6}""")
    return place


def write(path, text):
    os.makedirs(os.path.dirname(ROOT + path), exist_ok=True)
    with open(ROOT + path, "w") as file:
        file.write(text)


def start_pod(number, namespace):
    pod = attach(f"pod{number}", f"10.244.{number}.1", f"10.244.{number}.2", f"fd00:{number}::1", f"fd00:{number}::2")
    write(f"/var/log/pods/{namespace}_nodeyard-manager_0000-000{number}/0.log", "")
    write(f"/proc/{pod.pid}/cgroup", f"0::/kubepods.slice/kubepods-pod0000_000{number}.slice/cri-containerd-1.scope\n")
    os.symlink(f"/proc/{pod.pid}/net", f"{ROOT}/proc/{pod.pid}/net")
    return pod


def reach(place, target):
    return inside(place, sys.executable, "-c", CONNECT, *map(str, target))


def eventually(place, name, state):
    deadline = time.monotonic() + 120
    while (got := reach(place, TARGETS[name])) != state and time.monotonic() < deadline:
        pass
    return got


def survey(place, names):
    return " ".join(name + "=" + reach(place, TARGETS[name]) for name in names)


sh(None, "ip link set lo up; echo 1 >/proc/sys/net/ipv4/ip_forward; echo 1 >/proc/sys/net/ipv6/conf/all/forwarding")
site = attach("uplink", "192.0.2.100", "192.0.2.1", "2001:db8::100", "2001:db8::2", {port for _, port in TARGETS.values()})
sh(site, "ip address add 192.0.2.2/24 dev eth0; ip address add 192.0.2.3/24 dev eth0")
pod, manager, listed = start_pod(1, "nodeyard-system-not"), start_pod(2, "elsewhere"), start_pod(3, "tools")
# A CNI accepts and masquerades all that Pods send, and anyone can make a Service for any address.
sh(None, """iptables -I FORWARD -j ACCEPT; iptables -t nat -A POSTROUTING -s 10.244.0.0/16 -j MASQUERADE
    iptables -t nat -A PREROUTING -d 10.96.0.9 -p tcp -j DNAT --to-destination 192.0.2.1:5240""")
write("/etc/cloud/cloud.cfg.d/90_maas.cfg", "datasource: {MAAS: {metadata_url: 'http://192.0.2.2:5248/MAAS/metadata/'}}\n")
write("/etc/apt/apt.conf.d/90proxy", 'Acquire::http::Proxy "http://192.0.2.2:8800/";\nAcquire::https::Proxy "http://192.0.2.3:3128/";\n')
# Neighbour discovery waits for the link-local addresses.
for place in pod, manager:
    eventually(place, "rack-v6", "open")
print("before: pod", survey(pod, ["region", "rack", "proxy"]))

os.mkdir(ROOT + "/bin")
for program in ["nft"] if TOOL == "nft" else ["iptables", "iptables-restore", "ip6tables", "ip6tables-restore"]:
    os.symlink(shutil.which(program), ROOT + "/bin/" + program)
guard, environment = [sys.executable, ROOT + "/guard.py"], {"PATH": ROOT + "/bin"}
subprocess.check_call(guard + ["apply", ROOT], env=environment)
subprocess.Popen(guard + ["watch", ROOT], env=environment)

print("pod", survey(pod, TARGETS))
print("pod through a Service:", reach(pod, ("10.96.0.9", 80)))
print("host", survey(None, TARGETS))
print("manager", survey(manager, ["region", "rack-v6"]))
write("/etc/nodeyard/maas-guard-namespaces", "tools\n")
print("a listed namespace's pod:", eventually(listed, "region", "open"))
shutil.rmtree(f"{ROOT}/proc/{manager.pid}")
print("the address of a manager that is gone:", eventually(manager, "region", "closed"))
