// The types that the scripts in this folder share. Only the type checker reads this file.

type FormField = HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement;

/** The fields that a person sees as one form. */
interface FieldGroup {
  fields: FormField[];
  /** The first field of the group that follows in the same form element, or also outside any. */
  next?: FormField;
}

/** A group that signs somebody in. */
interface SignInForm {
  group: FieldGroup;
  /** A code may have one box for each character. */
  roles: Partial<Record<SignInRole, HTMLInputElement[]>>;
  /** The fields that the credential has further values for, and its label for each. */
  supplied: Map<FormField, string>;
}

/** What a form held when it was sent. sealed/sent_forms.py has the same shape. */
interface SentForm {
  username: string;
  fields: Record<string, string>;
  password?: string;
  password_field?: string[];
  shown_name?: string;
  is_new?: boolean;
}
