from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from apps.jobs import running
from apps.jobs.models import Job
from apps.review.data import importing
from apps.review.models import Post
from tests.apps.formats.workbooks import workbook


def test_the_preview_settles_the_sheet_and_the_order_of_a_date(cast, project):
    rows = ["account", "text", "created_at"], ["ada", "Hello", "01/02/2024"]
    content = workbook(*rows, change=lambda book, _: book.add_worksheet("secret").write(0, 0, "Notes"))
    client = cast.client(cast.manager)
    address = client.post(reverse("setup-data", args=[project.slug]), {"posts": SimpleUploadedFile("p", content)}).url

    page = client.get(address).text
    assert "Several sheets hold data" in page and "Sheet 2" in page and "secret" not in page
    assert "choose the “Order of dates”" in client.get(address, {"sheet": "1"}).text
    client.post(address, {"sheet": "1", "date_order": "dmy"})
    running.run(Job.objects.get().pk, {importing.JOB: importing.run_import})
    assert Job.objects.get().arguments["sheet"] is None and Post.objects.get().created_at.month == 2
