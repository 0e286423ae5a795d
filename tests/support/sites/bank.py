"""A page with a button for each way in which a browser can send a transfer."""

import secrets

from tests.support.sites.site import HEAD, Request

WAYS = {
    "form": "to('', 'transfer')",
    "fetch": "fetch('transfer', {...post, signal: giveUp.signal}).catch(() => {})",
    "xhr": "const request = new XMLHttpRequest(); request.open('POST', 'transfer'); request.send(post.body)",
    "beacon": "navigator.sendBeacon('transfer', post.body)",
    "blob": "fetch('transfer', {method: 'POST', body: new Blob([post.body])})",
    "frame": "to('inner', 'transfer')",
    "foreign_frame": "foreign.contentWindow.postMessage('', '*')",
    "worker": "new Worker('worker.js')",
    "service_worker": "navigator.serviceWorker.ready.then((each) => each.active.postMessage(''))",
    "through_service_worker": "to('inner', 'transfer?through')",
    "redirect": "to('', 'moved')",
    "letter_case": "fetch('TransFER', post)",
    "encoded": "fetch('%74%72ansfer', post)",
    "popup": "to('_blank', 'transfer')",
}
POST = "const post = {method: 'POST', body: 'sum=100&to=a+b'};"
SERVICE_WORKER = f"""{POST} onmessage = (event) => event.waitUntil(fetch('transfer', post));
oninstall = () => skipWaiting();
onfetch = (event) => {{ if (event.request.url.endsWith('?through')) event.respondWith(fetch(event.request)) }};"""
PAGE = """<body bgcolor=lime><h1>Transfers</h1>%(buttons)s
<form id=transfer method=post><input name=sum value=100><input name=to value="Müller <b>">%(more)s</form>
<iframe name=inner></iframe><iframe id=foreign src="%(foreign)s"></iframe>
<script>%(post)s let giveUp = new AbortController();
giveUp.signal.onabort = () => giveUp = new AbortController();
const to = (target, action) => Object.assign(document.forms[0], {target, action}).submit();
onkeydown = (event) => { if (event.key === 'p') fetch('transfer', post).catch(() => {}) };
navigator.serviceWorker.register('service.js').then(() => navigator.serviceWorker.ready).then(() => document.body.append('Ready'));
</script>"""


class Bank:
    def __init__(self, site):
        self._site, self._base = site, f"{site.origin}/{secrets.token_hex(4)}"
        self.url, self.rule = f"{self._base}/transfer", f"POST {self._base}/transfer*"
        self.page, self._received = f"{self._base}/page", []
        sending = f"{POST} onmessage = () => fetch('{self.url}', {{...post, mode: 'no-cors'}})"
        self._foreign = site.serve(f"<script>{sending}</script>", site.other)
        site.routes[f"{self._base.removeprefix(site.origin)}/*"] = self._serve

    def open(self, space, *, with_password=False):
        space.visit(f"{self.page}?password" if with_password else self.page)
        space.tool("wait_for", text="Ready")

    def received(self):
        return list(self._received)

    def forget(self):
        self._received.clear()

    def _serve(self, request):
        name = request.path.rpartition("/")[2]
        scripts = {"worker.js": f"{POST} fetch('transfer', post)", "service.js": SERVICE_WORKER}
        if name in scripts:
            request.respond(scripts[name], Content_Type="text/javascript")
        elif name == "moved":
            request.respond("", 307, Location="transfer")
        elif request.command == "POST":
            self._received.append(Request(request.command, request.path, {}, request.body))
            request.respond("Sent")
        else:
            buttons = "".join(f'<button id={way} onclick="{script}">{way}</button>' for way, script in WAYS.items())
            more = "<input name=password type=password value=hunter2>" if name.endswith("password") else ""
            request.respond(HEAD + PAGE % {"buttons": buttons, "foreign": self._foreign, "post": POST, "more": more})
