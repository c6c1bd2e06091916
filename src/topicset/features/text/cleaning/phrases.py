"""The stock phrases of email, in lower case. Other languages' footers are found by being repeated: see `footers.py`."""

SIGN_OFFS = (
    *("regards", "kind regards", "kindest regards", "best regards", "warm regards", "warmest regards", "with regards"),
    *("with kind regards", "with best regards", "best wishes", "all the best", "best", "cheers", "respectfully"),
    *("sincerely", "yours sincerely", "yours faithfully", "yours truly", "thanks", "many thanks", "thank you"),
    *("thanks again", "thanks in advance", "thanks and regards", "thanks & regards", "thank you in advance"),
    *("br,", "rgds", "thx", "warmly", "with thanks", "thank you very much", "thanks a lot", "thanks so much"),
    *("mit freundlichen grüßen", "mit freundlichen grüssen", "freundliche grüße", "viele grüße", "beste grüße"),
    *("cordialement", "bien cordialement", "saludos", "un saludo", "saludos cordiales", "atentamente"),
    *("cordiali saluti", "distinti saluti", "atenciosamente", "met vriendelijke groet", "met vriendelijke groeten"),
    *("med vänliga hälsningar", "med vennlig hilsen", "med venlig hilsen", "ystävällisin terveisin", "terveisin"),
)
"""A whole line that ends the message. A signature may follow."""

ADVERTISEMENTS = (
    *("sent from my ", "sent from mail", "sent from outlook", "sent from yahoo", "sent via ", "get outlook for"),
    *("please consider the environment", "please think of the environment", "think before you print"),
    *("von meinem ", "envoyé de mon", "envoyé depuis", "enviado desde", "inviato da", "verzonden vanaf"),
)
"""The start of a short line that a mail program or an employer adds, if it also has one of `ADVERTISED`."""

ADVERTISED = (
    *("phone", "ipad", "android", "samsung", "galaxy", "huawei", "blackberry", "pixel", "xperia", "mobil", "tablet"),
    *("device", "outlook", "mail", "environment", "print"),
)

CONTACTS = "tel:", "tel.", "phone:", "mobile:", "mob:", "t:", "m:", "p:", "e:", "email:", "www.", "+"
"""The start of a signature's line that says how to reach its writer."""

BANNERS = "caution:", "warning:", "external email", "external sender", "this email originated"
"""The start of a line above a message, with which a mail server warns of a sender from outside."""

DISCLAIMERS = (
    *("this message", "this email", "this e-mail", "this mail", "this communication", "this transmission"),
    *("this electronic", "the information contained", "the information in this", "the information transmitted"),
    *("the content of this", "the contents of this", "if you are not the intended", "if you have received this"),
    *("confidential", "disclaimer", "important:", "important notice", "notice:", "legal notice", "privileged"),
    *("diese e-mail", "diese nachricht", "ce message", "ce courriel", "este mensaje", "este correo", "dit bericht"),
    *("please note", "the information is", "information in this", "if you received this"),
)
"""The start of a paragraph that is a disclaimer if it has one of `SELF_REFERENCES` and one of `LEGAL_WORDS`."""

SELF_REFERENCES = (
    *("mail", "message", "communication", "transmi", "recipient", "addressee", "attachment", "nachricht", "courriel"),
    *("mensaje", "correo", "bericht"),
)
LEGAL_WORDS = (
    *("confiden", "privileged", "addressee", "intended recipient", "intended only", "intended solely", "for the use"),
    *("notify", "for viruses", "vertraulich", "vertrouwelijk"),
)

WROTE = "wrote", "writes", "schrieb", "écrit", "escribió", "scritto", "escreveu", "schreef", "skrev", "kirjoitti"
"""In the line, ending with a colon, that introduces a quoted message."""

SENDER_FIELDS = "from:", "von:", "de:", "de :", "da:", "van:", "från:", "lähettäjä:"
SUBJECT_FIELDS = "subject:", "betreff:", "objet:", "objet :", "asunto:", "oggetto:", "onderwerp:", "ämne:", "aihe:"
OTHER_FIELDS = (
    *("to:", "cc:", "bcc:", "sent:", "date:", "reply-to:", "importance:", "attachments:", "an:", "gesendet:", "datum:"),
    *("à :", "à:", "envoyé :", "envoyé:", "date :", "para:", "enviado:", "enviado el:", "fecha:", "a:", "inviato:"),
    *("data:", "aan:", "verzonden:", "till:", "skickat:", "vastaanottaja:", "lähetetty:"),
)
ORIGINAL_MESSAGE = "original message", "ursprüngliche nachricht", "message d'origine", "mensaje original", "reply above"
FORWARDED_MESSAGE = "forwarded message", "weitergeleitete nachricht", "message transféré", "mensaje reenviado"

DECORATION = " *_=#-[]\u00a0"
"""Characters around a stock phrase that do not change what it is."""

LINE_OPENINGS = ">", "--", "__", "##-", *SIGN_OFFS, *ADVERTISEMENTS, *CONTACTS, *BANNERS, *DISCLAIMERS, *SENDER_FIELDS
INSIDE_LINES = "egards", "Sincerely", "Sent from", "onfidential", "wrote:", "Subject:", "Original Message"
"""A text needs no change without these in its last line, a line with such an opening, or one before a quote."""
