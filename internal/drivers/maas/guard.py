# Written by Nodeyard, which puts SERVER and NAMESPACES above. It must run on Python 3.6.
#
# MAAS serves a host's user data, keys included, to anyone who can reach it. This drops the
# connections to MAAS that the host forwards, which are its Pods'. The host's own are left alone.
#
# Usage: maas-guard.py install | apply [ROOT] | watch [ROOT]
import glob
import ipaddress
import os
import re
import shutil
import socket
import subprocess
import sys
import threading
import time
from urllib.parse import urlsplit

NAME = "nodeyard-maas-guard"
ROOT = sys.argv[2] if len(sys.argv) > 2 else ""
# Every region and every rack serves these, and a host cannot know them all.
MAAS_PORTS = [5240, 5248]
# TLS and the proxy. Other programs use these too, so they are closed only on MAAS's addresses.
SHARED_PORTS = [3128, 5443, 8000]
REFRESH_SECONDS = 30
UNIT = """[Unit]
Description=Keep Pods away from the user data that MAAS serves
Wants=network-online.target
After=network-online.target nftables.service
Before=kubelet.service k3s.service k3s-agent.service rke2-server.service rke2-agent.service
StartLimitIntervalSec=0

[Service]
ExecStartPre={0} apply
ExecStart={0} watch
Restart=always
RestartSec=5

[Install]
WantedBy=multi-user.target kubelet.service
"""


def read(pattern):
    text = ""
    for path in glob.glob(ROOT + pattern):
        try:
            with open(path, errors="replace") as file:
                text += file.read() + "\n"
        except OSError:
            pass
    return text


def resolve(url):
    try:
        parts = urlsplit(url)
        port = parts.port or (443 if parts.scheme == "https" else 80)
        return {(found[4][0].split("%")[0], port) for found in socket.getaddrinfo(parts.hostname, port)}
    except (OSError, ValueError):
        return set()


def maas_sockets():
    """Returns the addresses and ports of the MAAS that Nodeyard calls, and of the one that the host does."""
    urls = re.findall(r"(https?://[^\s/]+)/MAAS/metadata", read("/etc/cloud/cloud.cfg.d/*.cfg") + read("/proc/cmdline"))
    found = set().union(*map(resolve, set(urls + [SERVER])))
    addresses = {address for address, _ in found}
    # Another proxy is the site's, and Pods may depend on it.
    for proxy in re.findall(r'(?i)::Proxy\s+"(http[^"]+)"', read("/etc/apt/apt.conf.d/*")):
        found |= {pair for pair in resolve(proxy) if pair[0] in addresses}
    return found | {(address, port) for address in addresses for port in SHARED_PORTS}


def trusted_addresses():
    """Returns those of the running Pods that may call MAAS, as Nodeyard's own manager must."""
    namespaces = ["nodeyard-system"] + NAMESPACES.split() + read("/etc/nodeyard/maas-guard-namespaces").split()
    # The kubelet names these folders NAMESPACE_POD_UID, and has the UID in the Pod's cgroup.
    uids = [path.rsplit("_", 1)[1] for name in namespaces for path in glob.glob(ROOT + "/var/log/pods/" + glob.escape(name) + "_*_*")]
    addresses = set()
    for pid in filter(str.isdigit, os.listdir(ROOT + "/proc") if uids else []):
        cgroup = read("/proc/%s/cgroup" % pid).replace("_", "-")
        if any("pod" + uid in cgroup for uid in uids):
            addresses.update(re.findall(r"(\S+)\n\s+/32 host LOCAL", read("/proc/%s/net/fib_trie" % pid)))
            for digits in re.findall(r"(?m)^(\w{32}) \w+ \w+ 00 ", read("/proc/%s/net/if_inet6" % pid)):
                addresses.add(str(ipaddress.IPv6Address(int(digits, 16))))
    return addresses


def family(address):
    return "ip6" if ":" in address else "ip"


# Both sets of rules act after routing, so after a Service's address is translated, and before masquerading.
def with_nft(closed, trusted):
    rules = ["tcp flags & (syn|ack) != syn accept", "fib saddr type local accept"]
    rules += ["%s saddr %s accept" % (family(address), address) for address in trusted]
    rules += ["tcp dport %d counter drop" % port for port in MAAS_PORTS]
    rules += ["%s daddr %s tcp dport %d counter drop" % (family(address), address, port) for address, port in closed]
    table = "table inet " + NAME
    chain = "chain pods {\ntype filter hook postrouting priority -150\n%s\n}" % "\n".join(rules)
    subprocess.run(["nft", "-f", "-"], input="{0}\ndelete {0}\n{0} {{\n{1}\n}}\n".format(table, chain).encode(), check=True)


def with_iptables(closed, trusted):
    chain = NAME.upper()
    for kind in ["ip", "ip6"] if os.path.exists("/proc/net/if_inet6") else ["ip"]:
        rules = ["-m addrtype --src-type LOCAL -j RETURN"]
        rules += ["-s %s -j RETURN" % address for address in trusted if family(address) == kind]
        rules += ["-p tcp --dport %d -j DROP" % port for port in MAAS_PORTS]
        rules += ["-d %s -p tcp --dport %d -j DROP" % pair for pair in closed if family(pair[0]) == kind]
        text = "*mangle\n:%s - [0:0]\n%sCOMMIT\n" % (chain, "".join("-A %s %s\n" % (chain, rule) for rule in rules))
        subprocess.run([kind + "tables-restore", "--wait", "--noflush"], input=text.encode(), check=True)
        mangle = [kind + "tables", "--wait", "-t", "mangle"]
        jump = ["POSTROUTING", "-p", "tcp", "--tcp-flags", "SYN,ACK", "SYN", "-j", chain]
        if subprocess.call(mangle + ["-C"] + jump, stderr=subprocess.DEVNULL):
            subprocess.check_call(mangle + ["-I"] + jump)


def apply(closed, trusted):
    if shutil.which("nft"):
        with_nft(sorted(closed), sorted(trusted))
    elif shutil.which("iptables-restore"):
        with_iptables(sorted(closed), sorted(trusted))
    else:
        sys.exit(NAME + ": Pods can read this cluster's user data from MAAS: install nftables or iptables")


def watch():
    closed = maas_sockets()

    # A slow name server must not keep a Pod's address trusted. No address is opened again.
    def follow_names():
        while True:
            time.sleep(REFRESH_SECONDS)
            closed.update(maas_sockets())

    threading.Thread(target=follow_names, daemon=True).start()
    applied = None
    while True:
        # Writing the rules again now and then undoes a flush.
        wanted = (closed.copy(), trusted_addresses(), time.monotonic() // REFRESH_SECONDS)
        if wanted != applied:
            apply(wanted[0], wanted[1])
            applied = wanted
        time.sleep(1)


def install():
    with open("/etc/systemd/system/%s.service" % NAME, "w") as unit:
        unit.write(UNIT.format(sys.executable + " " + os.path.abspath(sys.argv[0])))
    subprocess.call(["systemctl", "enable", NAME])
    # Early in a boot, the unit waits for cloud-init.
    subprocess.call(["systemctl", "start", "--no-block", NAME])
    apply(maas_sockets(), set())


{"install": install, "watch": watch, "apply": lambda: apply(maas_sockets(), trusted_addresses())}[sys.argv[1]]()
