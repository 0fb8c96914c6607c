from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LogoutView
from django.urls import path

from apps.people import account_views, administrator_views, signing_in

urlpatterns = [
    path("sign-in/", signing_in.SignIn.as_view(), name="sign-in"),
    path("sign-in/code/", signing_in.enter_code, name="sign-in-code"),
    path("sign-in/forgotten/", signing_in.forgotten, name="forgotten-password"),
    path("reset/<str:secret>/", signing_in.reset, name="reset-password"),
    path("sign-out/", login_not_required(LogoutView.as_view()), name="sign-out"),
    path("account/", account_views.account, name="account"),
    path("account/email/<str:secret>/", account_views.confirm_email, name="confirm-email"),
    path("account/second-factor/", account_views.second_factor_page, name="second-factor"),
    path("account/tokens/", account_views.tokens, name="tokens"),
    path("account/tokens/<int:token_id>/", account_views.revoke, name="tokens-revoke"),
    path("people/<int:person_id>/reset-link/", administrator_views.reset_link, name="person-reset-link"),
    path("people/<int:person_id>/administrator/", administrator_views.set_administrator, name="person-administrator"),
    path(
        "people/<int:person_id>/second-factor/",
        administrator_views.clear_second_factor,
        name="person-clear-second-factor",
    ),
    path("people/<int:person_id>/remove/", administrator_views.remove, name="person-remove"),
]
