import contextlib
from collections.abc import Iterator

from django import forms

from handover import limits
from handover.errors import Problem, invalid


class Form(forms.Form):
    @contextlib.contextmanager
    def showing_problems(self) -> Iterator[None]:
        """Put an action's `invalid` beside the fields that it names."""
        try:
            yield
        except Problem as problem:
            if "errors" not in problem.extra:
                raise
            for field, text in problem.extra["errors"].items():
                self.add_error(field if field in self.fields else None, f"{text}.")


class FirstAdminForm(Form):
    username = forms.CharField(max_length=150, widget=forms.TextInput({"autocomplete": "username", "autofocus": True}))
    password = forms.CharField(
        strip=False, widget=forms.PasswordInput({"autocomplete": "new-password"}), help_text="At least 8 characters."
    )
    team = forms.CharField(max_length=limits.NAME, initial="My team")


class NetworkForm(Form):
    allow = forms.CharField(
        label="Allowed hosts",
        required=False,
        widget=forms.Textarea({"rows": 5, "placeholder": "Every public host", "spellcheck": "false"}),
        help_text="If you list any, only these can be reached.",
    )
    deny = forms.CharField(
        label="Denied hosts",
        required=False,
        widget=forms.Textarea({"rows": 5, "placeholder": "None", "spellcheck": "false"}),
        help_text="These are refused even if they are allowed above.",
    )

    def rules(self, field: str) -> list[str]:
        return list(dict.fromkeys(self.cleaned_data[field].replace(",", " ").replace(";", " ").split()))


def message_text(text: str) -> str:
    text = text.replace("\r\n", "\n").replace("\0", "").strip()
    if not 0 < len(text) <= limits.MESSAGE:
        raise invalid("Message", f"Write 1 to {limits.MESSAGE:,} characters")
    return text
