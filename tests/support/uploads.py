"""Pages that take files. Each fills the top left corner, and tells the name and text of every file that it gets."""

SCRIPT = """<style>body { margin: 0 } .taker { width: 250px; height: 120px }</style><script>
const got = async (files) => tell("files",
  (await Promise.all([...files].map(async (file) => [file.webkitRelativePath || file.name, await file.text()]))).sort());
</script>"""
DROP_ZONE = f"""{SCRIPT}<section class=taker aria-label=Zone ondragover="return false"
  ondrop="got(event.dataTransfer.files); return false">Drop files here</section>"""
PICKER = f"""{SCRIPT}<button class=taker onclick="showOpenFilePicker({{multiple: true}}).then(
  async (handles) => got(await Promise.all(handles.map((handle) => handle.getFile()))),
  (error) => tell('refused', error.name))">Open</button>"""
FOLDER_INPUT = f"{SCRIPT}<input class=taker type=file webkitdirectory onchange=got(files)>"
