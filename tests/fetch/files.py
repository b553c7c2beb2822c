"""Small files, written here so that no binary fixture is needed."""

import io

from PIL import Image


def pdf(pages, info="", *, encrypted=False):
    """A PDF with one string of lines for each page. An empty string makes a page without text."""
    kids = " ".join(f"{5 + 2 * index} 0 R" for index in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
        f"<< {info} >>",
    ]
    for page in pages:
        lines = " ".join(f"({line}) '" for line in page.splitlines())
        stream = f"BT /F1 10 Tf 12 TL 50 780 Td {lines} ET"
        objects.append(
            "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] "
            f"/Resources << /Font << /F1 3 0 R >> >> /Contents {len(objects) + 2} 0 R >>"
        )
        objects.append(f"<< /Length {len(stream)} >>\nstream\n{stream}\nendstream")
    out = io.StringIO()
    out.write("%PDF-1.4\n")
    offsets = []
    for number, body in enumerate(objects, start=1):
        offsets.append(out.tell())
        out.write(f"{number} 0 obj\n{body}\nendobj\n")
    table, size = out.tell(), len(objects) + 1
    out.write(f"xref\n0 {size}\n0000000000 65535 f \n")
    out.writelines(f"{offset:010} 00000 n \n" for offset in offsets)
    lock = f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{'1' * 64}> /U <{'2' * 64}> >>"
    out.write(f"trailer\n<< /Size {size} /Root 1 0 R /Info 4 0 R {lock * encrypted} >>\n")
    out.write(f"startxref\n{table}\n%%EOF\n")
    return out.getvalue().encode("latin-1")


def image(format, size=(40, 30), mode="RGB", colour="red", **options):
    data = io.BytesIO()
    Image.new(mode, size, colour).save(data, format, **options)
    return data.getvalue()
